// The distinct stacks of a view, by name and in order, each with its summed
// weights. Folded text is this list written out, and trees are built from it.
#ifndef SYMFOLD_QUERY_STACK_LIST_H
#define SYMFOLD_QUERY_STACK_LIST_H

#include "query/path_sort.h"
#include "query/view.h"

struct listed_stack {
	struct path path;  // frames of the view, with the root frame
	uint32_t shared;   // how many frames it has in common with the stack before
	uint64_t *weights; // by column
};

// The parts of some wall time in which its threads waited, and in which their state is not known.
struct not_running {
	uint64_t waiting, unknown;
};

struct stack_list {
	const struct view *view;
	VECTOR(struct listed_stack) stacks;
	uint32_t *stack_of_row; // for each of the view's rows
	u32_vector inverted_frames;
	uint64_t *weights; // what the stacks point to
	// If the view tells waits, for each stack and for the end: the sum of the stacks before.
	struct not_running *not_running_before;
};

// By default stacks go from root to leaf and are in order of their frames' names.
struct stack_list_options {
	bool invert;
	// Gives an empty stack the view's `no_frame`.
	bool name_empty;
	// Another order, by frame.
	const struct frame_rank *ranks;
};

// The list borrows the view.
MUST_USE struct symfold_error *stack_list_create(const struct view *view,
						 const struct stack_list_options *options,
						 struct monitor *monitor, struct stack_list **out);

struct weighted_paths {
	const struct path *paths;
	const uint64_t *weights;
	size_t count;
};

// A list whose rows are these paths, all in the first column. It borrows the frames.
MUST_USE struct symfold_error *stack_list_of_paths(const struct view *view,
						   struct weighted_paths source,
						   const struct frame_rank *ranks,
						   struct monitor *monitor,
						   struct stack_list **out);
void stack_list_destroy(struct stack_list *list);
DEFINE_SCOPED(stack_list_destroy, struct stack_list)

struct stack_range {
	uint32_t first, end;
};

// Zeroes unless the view tells waits.
static inline struct not_running stack_list_not_running(const struct stack_list *list,
							struct stack_range range)
{
	const struct not_running *before = list->not_running_before;
	if (!before)
		return (struct not_running){0};
	return (struct not_running){before[range.end].waiting - before[range.first].waiting,
				    before[range.end].unknown - before[range.first].unknown};
}

// A node of the call tree: the stacks that share their first `depth` frames.
struct stack_node {
	struct stack_range stacks;
	uint32_t depth;
};

static inline struct stack_node stack_list_root(const struct stack_list *list)
{
	return (struct stack_node){{0, (uint32_t)list->stacks.count}};
}

// It has no stacks if there is no such child. The list must be in its default order.
struct stack_node stack_list_child(const struct stack_list *list, struct stack_node parent,
				   struct bytes name);

// A text that stands for something, and the place that stack_list_rank() gives it.
struct ranked_text {
	struct bytes text;
	uint32_t *rank;
};

// Sorts `texts` by their bytes and numbers them from 1, equal texts alike.
void stack_list_rank(struct ranked_text *texts, size_t count);

#endif
