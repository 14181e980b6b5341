// Folded stacks: `root;...;leaf WEIGHT` lines.
#ifndef SYMFOLD_WRITE_FOLDED_H
#define SYMFOLD_WRITE_FOLDED_H

#include "base/output.h"
#include "query/call_tree.h"

// Equal stacks are summed, and the lines are in byte order. A diff's lines have
// two weights: before and after.
MUST_USE struct symfold_error *folded_write(const struct view *view, struct monitor *monitor,
					    struct output *output);
// A line for each node, in byte order. An exclusive weight takes in the node's children
// that were left out, so that the lines sum to the total. "ROOT" is weight with no frame.
MUST_USE struct symfold_error *folded_write_tree(const struct call_tree *tree, bool inclusive,
						 struct monitor *monitor, struct output *output);
// Appends a frame's name as folded text spells it.
void folded_append_name(struct buffer *line, struct bytes name);

#endif
