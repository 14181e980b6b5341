// Finds the frames in the lines of a log. docs/reference/symbolize.md lists the forms.
#ifndef SYMFOLD_SYMBOLIZE_LOG_PARSER_H
#define SYMFOLD_SYMBOLIZE_LOG_PARSER_H

#include "symbolize/log_frame.h"

struct log_parser;

MUST_USE struct symfold_error *log_parser_create(struct log_parser **out);
void log_parser_destroy(struct log_parser *parser);
DEFINE_SCOPED(log_parser_destroy, struct log_parser)

// Give it every line in turn, without its ending. It replaces `frames` with the line's, which are
// in order and do not overlap. A frame's module and build id are valid until the next call, and
// its other strings borrow the line.
MUST_USE struct symfold_error *log_parser_read(struct log_parser *parser, struct bytes line,
					       log_frames *frames);

#endif
