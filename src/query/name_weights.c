#include "query/name_weights.h"

static inline void count_once(struct name_weight *name, struct view_row row, uint32_t row_number)
{
	// A mask, since recursion is too irregular for a branch.
	uint64_t if_first = -(uint64_t)(name->last_row != row_number);
	name->inclusive += row.weight & if_first;
	name->baseline += row.baseline & if_first;
	name->last_row = row_number;
}

struct symfold_error *name_weights_compute(const struct view *view, struct monitor *monitor,
					   struct name_weight **out)
{
	SCOPED(free) struct name_weight *names = NULL;
	TRY(ALLOCATE(names, view->name_count));
	const struct frame *frames = view->frames;
	for (uint32_t i = 0; i < view->rows.count; i++) {
		TRY(monitor_check(monitor));
		struct view_row row = view->rows.items[i];
		struct stack stack = stack_table_get(view->stacks, row.stack);
		if (row.root != NO_ID)
			count_once(&names[frames[row.root].name], row, i + 1);
		for (size_t depth = 0; depth < stack.depth; depth++)
			count_once(&names[frames[stack.frames[depth]].name], row, i + 1);
	}
	*out = TAKE(names);
	return NULL;
}
