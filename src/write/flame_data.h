// What a flame graph's script needs for zooming and searching. flame.js describes it.
#ifndef SYMFOLD_WRITE_FLAME_DATA_H
#define SYMFOLD_WRITE_FLAME_DATA_H

#include "query/diff.h"
#include "write/json.h"

// In pixels. A column is that of the style's monospaced font.
enum { FLAME_ROW_HEIGHT = 17 };
#define FLAME_COLUMN_WIDTH 7.25

// Nodes without weight have no frame in the graph.
static inline bool flame_draws(const struct call_tree *tree, const struct call_node *node)
{
	struct diff_pair sum = diff_pair_of_stacks(tree, node->stacks);
	return sum.after || sum.before;
}

// A name as in folded text, so that a trace and its folded stacks give the same names.
struct bytes flame_spell(struct bytes name, struct buffer *scratch);

// The part of the graph's width that one unit of weight takes, after and before.
struct flame_scale {
	double after, before;
};

struct flame_scale flame_scale_of(const struct view *view);
// Writes the keys "sides", "frames", "names", "pruned" and "listsAllNames" into an open object.
MUST_USE struct symfold_error *flame_data_write(const struct call_tree *tree,
						struct monitor *monitor, struct json *json);

#endif
