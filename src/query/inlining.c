#include "query/inlining.h"

static void mark_frames_on_stacks(const struct view *view, bool *is_on_stack)
{
	// A profile has only the frames of its rows, so a view that keeps them all need not look.
	const struct profile *profile = view->profile;
	if (!view->is_diff && view->stacks == &profile->stacks &&
	    view->rows.count == profile->rows.count) {
		memset(is_on_stack, true, profile->frames.count);
		return;
	}
	VECTOR_FOR_EACH(row, &view->rows) {
		struct stack stack = stack_table_get(view->stacks, row->stack);
		for (size_t i = 0; i < stack.depth; i++)
			is_on_stack[stack.frames[i]] = true;
	}
}

struct symfold_error *inlining_of_names(const struct view *view, uint8_t **out)
{
	*out = NULL;
	bool has_any = false;
	for (size_t id = 0; id < view->frame_count; id++)
		has_any |= view->frames[id].flags & FRAME_INLINED;
	if (!has_any)
		return NULL;

	SCOPED(free) bool *is_on_stack = NULL;
	TRY(ALLOCATE(is_on_stack, view->frame_count));
	mark_frames_on_stacks(view, is_on_stack);
	TRY(ALLOCATE(*out, view->name_count));
	for (size_t id = 0; id < view->frame_count; id++) {
		const struct frame *frame = &view->frames[id];
		if (is_on_stack[id])
			(*out)[frame->name] |=
				frame->flags & FRAME_INLINED ? INLINING_INLINED : INLINING_CALLED;
	}
	return NULL;
}

const char *inlining_mark(enum inlining inlining)
{
	if (inlining == INLINING_PARTLY)
		return " (partly inlined)";
	return inlining == INLINING_INLINED ? " (inlined)" : "";
}
