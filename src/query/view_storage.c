#include "query/view_storage.h"

struct symfold_error *view_add_name(struct view *view, struct bytes text, uint32_t *out)
{
	struct view_storage *storage = view->storage;
	*out = string_pool_find(&view->profile->names, text);
	if (*out != NO_ID)
		return NULL;
	uint32_t added;
	TRY(string_pool_intern(&storage->added_names, text, &added));
	*out = (uint32_t)string_pool_count(&view->profile->names) - 1 + added;
	if (*out == storage->names.count)
		TRY(vector_push(&storage->names, string_pool_bytes(&storage->added_names, added)));
	view->names = storage->names.items;
	view->name_count = storage->names.count;
	return NULL;
}

struct symfold_error *view_add_frame(struct view *view, struct frame frame, uint32_t *out)
{
	struct view_storage *storage = view->storage;
	*out = (uint32_t)storage->frames.count;
	TRY(vector_push(&storage->frames, frame));
	view->frames = storage->frames.items;
	view->frame_count = storage->frames.count;
	return NULL;
}

void view_replace_stacks(struct view *view, struct stack_table *stacks)
{
	stack_table_deinit(&view->storage->stacks);
	view->storage->stacks = *stacks;
	*stacks = (struct stack_table){0};
	view->stacks = &view->storage->stacks;
}
