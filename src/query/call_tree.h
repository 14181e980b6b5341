// The call tree, built from sorted stacks. A node is a range of them, so it
// stores no weights, and nodes that are left out cost nothing.
#ifndef SYMFOLD_QUERY_CALL_TREE_H
#define SYMFOLD_QUERY_CALL_TREE_H

#include "query/stack_list.h"

struct call_node {
	uint32_t frame;
	uint32_t parent; // NO_ID for the root
	uint32_t depth;
	struct stack_range stacks;
};

struct call_tree {
	const struct stack_list *list;
	// Each node is followed by its descendants. The first is "ROOT", at depth 0.
	VECTOR(struct call_node) nodes;
	bool pruned;	    // some node was left out
	double least_share; // the limits that were used
	uint32_t most_depth;
	size_t column_count;
	uint64_t *sums; // for each stack and column: of the stacks before it
};

// Zeroed options give the whole tree, with children in order of their names.
struct call_tree_options {
	// Leaves out nodes with less of the root's weight, in every column.
	double least_share;
	uint32_t most_depth;
	// If there would be more nodes, `least_share` is raised until there are not.
	size_t most_nodes;
	bool heaviest_first;
	// Only these stacks, such as those of one node; see stack_list_child().
	const struct stack_range *range;
};

// The list must be in its default order. The tree borrows it.
MUST_USE struct symfold_error *call_tree_create(const struct stack_list *list,
						const struct call_tree_options *options,
						struct monitor *monitor, struct call_tree **out);
// A tree with no nodes, for a caller that adds its own.
MUST_USE struct symfold_error *call_tree_create_empty(const struct stack_list *list,
						      struct call_tree **out);
void call_tree_destroy(struct call_tree *tree);
DEFINE_SCOPED(call_tree_destroy, struct call_tree)

static inline uint64_t call_tree_sum(const struct call_tree *tree, struct stack_range range,
				     size_t column)
{
	return tree->sums[range.end * tree->column_count + column] -
	       tree->sums[range.first * tree->column_count + column];
}

// Orders two ranges with the heavier first: by the first column, then by the next. A diff goes by
// both of its sides.
static inline int call_tree_compare_heavier(const struct call_tree *tree, struct stack_range a,
					    struct stack_range b)
{
	const struct view *view = tree->list->view;
	int order = 0;
	if (view->is_diff)
		order = COMPARE(view_weigh_sides(view, call_tree_sum(tree, b, 0),
						 call_tree_sum(tree, b, 1)),
				view_weigh_sides(view, call_tree_sum(tree, a, 0),
						 call_tree_sum(tree, a, 1)));
	for (size_t column = 0; column < tree->column_count && !order; column++)
		order = COMPARE(call_tree_sum(tree, b, column), call_tree_sum(tree, a, column));
	return order;
}

// The one stack that ends at a node, if there is one. It sorts before those that go on.
static inline struct stack_range call_tree_own_stack(const struct call_tree *tree,
						     const struct call_node *node)
{
	uint32_t first = node->stacks.first;
	bool ends_here = first < node->stacks.end &&
			 tree->list->stacks.items[first].path.depth == node->depth;
	return (struct stack_range){first, first + ends_here};
}

// These two are in the first column.
static inline uint64_t call_tree_inclusive(const struct call_tree *tree,
					   const struct call_node *node)
{
	return call_tree_sum(tree, node->stacks, 0);
}

static inline uint64_t call_tree_exclusive(const struct call_tree *tree,
					   const struct call_node *node)
{
	return call_tree_sum(tree, call_tree_own_stack(tree, node), 0);
}

// The part of the inclusive weight in which the thread waited; 0 unless the view tells waits.
// For each node, the first column's weight in its children that were left out. The caller frees it.
MUST_USE struct symfold_error *call_tree_omitted(const struct call_tree *tree, uint64_t **out);

#endif
