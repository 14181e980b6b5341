// Lines of text as people really save them: UTF-8 or UTF-16, any line ends, with
// byte order marks wherever files were joined. Keeps count of the unreadable ones.
#ifndef SYMFOLD_READ_TEXT_LINES_H
#define SYMFOLD_READ_TEXT_LINES_H

#include "base/buffer.h"
#include "base/input.h"
#include "model/trace.h"

struct lines {
	uint64_t number;   // of the latest line, from 1
	bool unterminated; // no line end followed it

	struct input *raw, *decoded;
	struct bytes window, rest;
	uint64_t skipped, first_skipped_number;
	struct buffer first_skipped;
};

// `lines` must be zeroed. Borrows `input`.
MUST_USE struct symfold_error *lines_init(struct lines *lines, struct input *input);
void lines_deinit(struct lines *lines);
// Counts a line that could not be read.
void lines_skip(struct lines *lines, uint64_t number, struct bytes line);
// Warns of skipped lines. If nothing else was found, they are an error instead.
MUST_USE struct symfold_error *lines_finish(struct lines *lines, struct trace *trace,
					    bool found_any);

// For probes: the head of a stream as UTF-8, which may borrow `storage`.
struct bytes lines_decode_head(struct bytes head, struct buffer *storage);
MUST_USE struct symfold_error *lines_refill(struct lines *lines);

// Takes the first line off `rest`, without its line end or a byte order mark.
static inline struct bytes lines_split(struct bytes *rest)
{
	struct bytes line = bytes_head(*rest, bytes_find(*rest, '\n'));
	*rest = bytes_skip(*rest, line.size + 1);
	while (line.size && line.data[line.size - 1] == '\r')
		line.size--;
	return UNLIKELY(bytes_starts_with(line, "\xef\xbb\xbf")) ? bytes_skip(line, 3) : line;
}

// `line->data` is NULL at the end. The line is valid until the next call.
MUST_USE static inline struct symfold_error *lines_next(struct lines *lines, struct bytes *line)
{
	if (UNLIKELY(!lines->rest.size)) {
		TRY(lines_refill(lines));
		if (!lines->rest.size) {
			*line = (struct bytes){0};
			return NULL;
		}
	}
	lines->number++;
	*line = lines_split(&lines->rest);
	return NULL;
}

#endif
