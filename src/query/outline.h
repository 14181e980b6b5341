// A call tree as a person browses it: only the children of nodes that were opened.
#ifndef SYMFOLD_QUERY_OUTLINE_H
#define SYMFOLD_QUERY_OUTLINE_H

#include "base/map.h"
#include "query/call_tree.h"

struct outline {
	struct call_tree *tree;
	// Private.
	struct map marks;
};

// The list must be in its default order. `out` starts zeroed, and needs
// outline_deinit() even after a failure. The root is always open.
MUST_USE struct symfold_error *outline_init(const struct stack_list *list, struct outline *out);
void outline_deinit(struct outline *outline);

MUST_USE struct symfold_error *outline_open(struct outline *outline, struct stack_node node);
// Opens the node, its heaviest child, and so on while they hold a fair part of its weight.
MUST_USE struct symfold_error *outline_open_hot_path(struct outline *outline,
						     struct stack_node node);
// Opens the way to the heaviest node of that name, if there is one.
MUST_USE struct symfold_error *outline_reveal(struct outline *outline, struct bytes name);
// Fills the tree, heaviest first. A node shows its `most_children` heaviest and
// any that were opened or revealed. Past about `most_nodes`, nodes stay closed.
MUST_USE struct symfold_error *outline_build(struct outline *outline, size_t most_children,
					     size_t most_nodes, struct monitor *monitor);

#endif
