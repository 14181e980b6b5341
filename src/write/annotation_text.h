// An annotation for people: the hot regions of each function, with the rest folded away.
#ifndef SYMFOLD_WRITE_ANNOTATION_TEXT_H
#define SYMFOLD_WRITE_ANNOTATION_TEXT_H

#include "annotate/annotation.h"
#include "base/output.h"

MUST_USE struct symfold_error *annotation_text_write(const struct annotation *annotation,
						     bool has_color, struct output *output);

#endif
