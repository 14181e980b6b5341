#include "query/module_weights.h"

static int compare(const void *a_pointer, const void *b_pointer, void *context)
{
	const struct module_weight *a = a_pointer, *b = b_pointer;
	const struct profile *profile = context;
	return COMPARE(b->exclusive, a->exclusive) ?: COMPARE(b->inclusive, a->inclusive) ?:
	       strcmp(profile_text(profile, profile->modules.items[a->module].name),
		      profile_text(profile, profile->modules.items[b->module].name)) ?:
	       COMPARE(a->module, b->module);
}

struct symfold_error *module_weights_compute(const struct view *view, module_weights *out)
{
	SCOPED_VALUE(vector_deinit) u32_vector last_row_plus_one = {0};
	TRY(vector_resize(&last_row_plus_one, view->profile->modules.count));
	TRY(vector_resize(out, view->profile->modules.count));
	for (uint32_t id = 0; id < view->rows.count; id++) {
		const struct view_row *row = &view->rows.items[id];
		struct stack stack = stack_table_get(view->stacks, row->stack);
		bool is_leaf = true;
		for (size_t i = stack.depth; i--;) {
			const struct frame *frame = &view->frames[stack.frames[i]];
			if (frame->module == NO_ID ||
			    last_row_plus_one.items[frame->module] == id + 1)
				continue;
			last_row_plus_one.items[frame->module] = id + 1;
			struct module_weight *weight = &out->items[frame->module];
			weight->inclusive += row->weight;
			weight->exclusive += is_leaf ? row->weight : 0;
			weight->unnamed +=
				is_leaf && (frame->flags & FRAME_UNNAMED) ? row->weight : 0;
			is_leaf = false;
		}
	}
	size_t kept = 0;
	for (uint32_t module = 0; module < out->count; module++) {
		out->items[module].module = module;
		if (last_row_plus_one.items[module])
			out->items[kept++] = out->items[module];
	}
	out->count = kept;
	if (kept)
		qsort_r(out->items, kept, sizeof(*out->items), compare, (void *)view->profile);
	return NULL;
}
