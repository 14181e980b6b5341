// What is left of a name where there is little room: `Class::method`, without namespaces and
// arguments. It labels a frame of a graph, or a row in a narrow terminal.
#ifndef SYMFOLD_QUERY_NAME_LABEL_H
#define SYMFOLD_QUERY_NAME_LABEL_H

#include "base/buffer.h"

// A class is cut no shorter than this many columns, since less tells nothing.
enum { SHORTEST_CUT_OWNER = 4 };
// A method this short, such as `run` or `next`, says little without its class.
enum { LONGEST_COMMON_METHOD = 4 };

// The parts are borrowed from the name.
struct name_label {
	struct bytes owner; // the class or namespace; it may be empty
	const char *joint;  // such as "::" or "[…].", and empty if the owner is
	struct bytes method;
};

// The function in an entry group's `OTHER <<libc!malloc>>`, or else the whole name.
struct bytes name_label_entry_point(struct bytes name);
struct name_label name_label_of(struct bytes name);
// Appends the first of these that fits in `width` columns, which must be at least 1:
// `Class::method`, `Clas…::method`, `Clas…run`, `method` and `meth…`.
// write/flame.js and viewer/page/flame_picture.js do the same.
void name_label_append(struct buffer *out, struct name_label label, size_t width);
// Appends the whole name if it fits. Otherwise template arguments go, the deepest first, and if
// that is not enough, it appends `…` and the label.
void name_label_append_fitted(struct buffer *out, struct bytes name, size_t width);

#endif
