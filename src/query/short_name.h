// Names that fit a line of a table or a frame of a graph.
#ifndef SYMFOLD_QUERY_SHORT_NAME_H
#define SYMFOLD_QUERY_SHORT_NAME_H

#include "base/buffer.h"
#include "base/display.h"

// Appends `name`. If it is long, its most deeply nested template arguments become
// `<…>` until it fits or none are left.
void short_name_append(struct buffer *out, struct bytes name);
// Likewise until it fits in `width` columns. If it never does, appends nothing and gives false.
bool short_name_append_within(struct buffer *out, struct bytes name, size_t width);
// Appends `name` with `<…>` for all of its template arguments, whatever its length.
void short_name_append_shortest(struct buffer *out, struct bytes name);
// The name from its last part on, without its module, namespaces and class.
struct bytes short_name_last_part(struct bytes name);
// Whether the `<` at `index` opens template arguments.
bool short_name_opens_arguments(struct bytes name, size_t index);

#endif
