#include "query/filter.h"

#include <math.h>

#include "base/map.h"
#include "model/event.h"
#include "query/name_weights.h"
#include "query/preset.h"
#include "query/rules.h"
#include "query/templates.h"
#include "query/view_storage.h"

// What the rules do with one frame. They run once for each distinct name, and
// stacks then need only this.
struct treatment {
	uint32_t frame; // what stands for it
	uint32_t run;	// neighbours in the same run merge; 0 for none
	uint64_t includes;
	bool excluded, folded;
	bool is_system_code; // set only if that is folded
};

struct filter {
	struct view *view;
	struct rules rules;
	bool collapse_recursion;
	bool rewrites;		      // false if stacks are only kept or dropped
	struct treatment *treatments; // by frame
	uint64_t all_includes;
	uint32_t system_frame; // the leaf of stacks that have only system code
	struct stack_table stacks;
};

static void filter_deinit(struct filter *filter)
{
	rules_deinit(&filter->rules);
	free(filter->treatments);
	stack_table_deinit(&filter->stacks);
}

static uint32_t run_of(enum grouping grouping, uint32_t name)
{
	return 3 * name + grouping + 1;
}

// As a treatment, but for any frame of that name: `frame` holds the new name, or NO_ID.
static struct symfold_error *judge_name(struct filter *filter, uint32_t name, bool own_code,
					struct treatment *out)
{
	struct bytes text = filter->view->names[name];
	struct verdict verdict;
	TRY(rules_judge(&filter->rules, text, own_code, &verdict));
	*out = (struct treatment){NO_ID, 0, verdict.includes, verdict.excluded, verdict.folded};
	if (verdict.grouping != UNGROUPED) {
		uint32_t group;
		TRY(view_add_name(filter->view, verdict.group, &group));
		out->run = run_of(verdict.grouping, group);
		return view_add_name(filter->view, verdict.label, &out->frame);
	}
	if (filter->collapse_recursion ||
	    (filter->rules.group.count && bytes_ends_with(text, "!?")))
		out->run = run_of(UNGROUPED, name);
	return NULL;
}

static struct symfold_error *treat_frame(struct filter *filter, uint32_t id, bool own_code,
					 struct treatment treatment)
{
	struct frame frame = filter->view->frames[id];
	uint32_t group_name = treatment.frame;
	treatment.frame = id;
	treatment.folded |= (frame.flags & filter->rules.fold_flags) != 0;
	treatment.is_system_code = filter->rules.folds_system_code &&
				   !(frame.flags & (FRAME_ROOT | FRAME_MARKER)) && !own_code;
	treatment.folded |= treatment.is_system_code;
	if (group_name != NO_ID) {
		struct frame group = {
			.name = group_name,
			.qualified_name = group_name,
			.module = frame.module,
			.flags = (frame.flags & (FRAME_KERNEL | FRAME_JIT)) | FRAME_MARKER,
		};
		TRY(view_add_frame(filter->view, group, &treatment.frame));
	}
	filter->rewrites |= treatment.folded || treatment.run;
	filter->treatments[id] = treatment;
	return NULL;
}

// A function has many frames, so `owners` remembers the answers.
static struct symfold_error *ask_whose_code(const struct view *view, const struct frame *frame,
					    struct map *owners, bool *is_own_out)
{
	enum { UNASKED, OWN, OTHERS };
	uint64_t *owner, unshared = UNASKED;
	if (frame->flags & (FRAME_ROOT | FRAME_MARKER | FRAME_KERNEL))
		owner = &unshared;
	else
		TRY(map_slot(owners, map_key(frame->module, frame->qualified_name), &owner));
	if (*owner == UNASKED)
		*owner = preset_is_own_code(view, frame) ? OWN : OTHERS;
	*is_own_out = *owner == OWN;
	return NULL;
}

static struct symfold_error *treat_frames(struct filter *filter, struct monitor *monitor)
{
	// Groups add frames, which need no treatment, and nor does the one for no frame.
	uint32_t frame_count = filter->view->no_frame;
	SCOPED_VALUE(map_deinit) struct map judged = {0};
	SCOPED_VALUE(map_deinit) struct map owners = {0};
	SCOPED_VALUE(vector_deinit) VECTOR(struct treatment) by_name = {0};
	bool asks_whose_code = filter->rules.folds_system_code;
	VECTOR_FOR_EACH(rule, &filter->rules.group)
		asks_whose_code |= rule->spares_own_code;

	TRY(ALLOCATE(filter->treatments, frame_count));
	for (uint32_t id = 0; id < frame_count; id++) {
		TRY(monitor_check(monitor));
		const struct frame *frame = &filter->view->frames[id];
		uint32_t name = frame->qualified_name ?: frame->name;
		bool own_code = false;
		if (asks_whose_code)
			TRY(ask_whose_code(filter->view, frame, &owners, &own_code));
		uint64_t *position;
		TRY(map_slot(&judged, map_key(own_code, name), &position));
		if (!*position) {
			struct treatment treatment;
			TRY(judge_name(filter, name, own_code, &treatment));
			TRY(vector_push(&by_name, treatment));
			*position = by_name.count;
		}
		TRY(treat_frame(filter, id, own_code, by_name.items[*position - 1]));
	}
	return NULL;
}

static bool is_kept_whole(const struct filter *filter, uint32_t root, struct stack stack)
{
	struct treatment sum = root == NO_ID ? (struct treatment){0} : filter->treatments[root];
	for (size_t i = 0; i < stack.depth; i++) {
		sum.includes |= filter->treatments[stack.frames[i]].includes;
		sum.excluded |= filter->treatments[stack.frames[i]].excluded;
	}
	return !sum.excluded && sum.includes == filter->all_includes;
}

// Writes what is left of `first` and `rest` to `out`. Returns its depth, or 0 to drop the row.
static size_t rewrite(const struct filter *filter, uint32_t first, struct stack rest, uint32_t *out)
{
	const struct treatment *treatments = filter->treatments;
	struct treatment head = treatments[first];
	// The first frame cannot be folded away; it stays, ungrouped.
	if (head.folded) {
		const struct frame *frame = &filter->view->frames[first];
		head = (struct treatment){.frame = first, .excluded = head.excluded};
		if (filter->collapse_recursion)
			head.run = run_of(UNGROUPED, frame->qualified_name ?: frame->name);
	}
	size_t depth = 0;
	out[depth++] = head.frame;
	for (size_t i = 0; i < rest.depth; i++) {
		const struct treatment *next = &treatments[rest.frames[i]];
		head.excluded |= next->excluded;
		if (next->folded || (next->run && next->run == head.run))
			continue;
		out[depth++] = next->frame;
		head.run = next->run;
		head.includes |= next->includes;
	}
	return !head.excluded && head.includes == filter->all_includes ? depth : 0;
}

static struct symfold_error *add_system_frame(struct filter *filter)
{
	struct frame frame = {.module = NO_ID, .flags = FRAME_MARKER};
	TRY(view_add_name(filter->view, BYTES_LITERAL("[system]"), &frame.name));
	frame.qualified_name = frame.name;
	return view_add_frame(filter->view, frame, &filter->system_frame);
}

// Such a stack has no caller to charge.
static bool has_only_system_code(const struct filter *filter, struct stack stack)
{
	bool found = false;
	for (size_t i = 0; i < stack.depth; i++) {
		if (filter->treatments[stack.frames[i]].is_system_code)
			found = true;
		else if (!(filter->view->frames[stack.frames[i]].flags & FRAME_MARKER))
			return false;
	}
	return found;
}

static struct symfold_error *rewrite_row(struct filter *filter, struct view_row *row,
					 struct stack stack)
{
	u32_vector *frames = &filter->stacks.frames;
	TRY(vector_reserve(frames, stack.depth + 2));
	uint32_t *out = frames->items + frames->count;
	size_t depth = 0;
	if (row->root != NO_ID)
		depth = rewrite(filter, row->root, stack, out);
	else if (stack.depth)
		depth = rewrite(filter, stack.frames[0],
				(struct stack){stack.frames + 1, stack.depth - 1}, out);
	else if (!filter->all_includes)
		return stack_table_close(&filter->stacks, &row->stack);
	if (!depth) {
		row->stack = NO_ID;
		return NULL;
	}
	if (filter->rules.folds_system_code && has_only_system_code(filter, stack))
		out[depth++] = filter->system_frame;
	// A root that joined a group is an ordinary frame now, which tables must count.
	if (out[0] == row->root)
		memmove(out, out + 1, --depth * sizeof(*out));
	else
		row->root = NO_ID;
	frames->count += depth;
	return stack_table_close(&filter->stacks, &row->stack);
}

struct symfold_error *filter_by_patterns(struct view *view, const struct view_options *options,
					 struct monitor *monitor)
{
	SCOPED_VALUE(filter_deinit)
	struct filter filter = {.view = view,
				.rules.view = view,
				.collapse_recursion = options->collapse_recursion};
	const struct rules *rules = &filter.rules;
	// This comes first, so that patterns see the names that are shown.
	if (preset_merges_templates(&options->presets))
		TRY(templates_merge(view, monitor));
	TRY(rules_compile(options, &filter.rules));
	if (!rules->group.count && !rules->fold.count && !rules->include.count &&
	    !rules->exclude.count && !rules->fold_flags && !rules->folds_system_code &&
	    !options->collapse_recursion)
		return NULL;
	for (size_t i = 0; i < rules->include.count; i++)
		filter.all_includes |= UINT64_C(1) << i;
	TRY(treat_frames(&filter, monitor));
	rules_note_unmatched(rules, monitor);
	if (rules->folds_system_code)
		TRY(add_system_frame(&filter));

	if (filter.rewrites)
		TRY(vector_reserve(&filter.stacks.frames, view->stacks->frames.count));
	VECTOR_FOR_EACH(row, &view->rows) {
		TRY(monitor_check(monitor));
		struct stack stack = stack_table_get(view->stacks, row->stack);
		if (filter.rewrites)
			TRY(rewrite_row(&filter, row, stack));
		else if (!is_kept_whole(&filter, row->root, stack))
			row->stack = NO_ID;
	}
	if (filter.rewrites)
		view_replace_stacks(view, &filter.stacks);
	return NULL;
}

// In integers, so that exactly 0.1% is not below 0.1%.
static bool is_below(uint64_t weight, uint64_t total, double percent)
{
	const uint64_t parts_per_percent = 1000000000;
	unsigned __int128 parts = (uint64_t)llround(percent * (double)parts_per_percent);
	return !total || (unsigned __int128)weight * 100 * parts_per_percent < parts * total;
}

static struct symfold_error *find_small_frames(const struct view *view, double percent,
					       struct monitor *monitor, bool *out)
{
	SCOPED(free) uint64_t *names = NULL;
	TRY(name_weights_compute(view, monitor, &names));
	for (uint32_t id = 0; id < view->frame_count; id++) {
		const uint64_t *sums = name_weights_of(view, names, view->frames[id].name);
		struct bytes name = view_frame_name(view, id);
		out[id] = !bytes_is(name, "BROKEN") && !bytes_is(name, TRUNCATED_FRAME_NAME);
		for (size_t column = 0; column < view->columns.count; column++)
			out[id] &=
				is_below(sums[column], view->columns.items[column].total, percent);
	}
	return NULL;
}

// PerfView removes a node when both it and its name are below the threshold. No
// node outweighs its name, so the name alone decides, and no tree is needed.
struct symfold_error *filter_by_percent(struct view *view, double percent, struct monitor *monitor)
{
	SCOPED(free) bool *is_small = NULL;
	TRY(ALLOCATE(is_small, view->frame_count));
	TRY(find_small_frames(view, percent, monitor, is_small));
	SCOPED_VALUE(stack_table_deinit) struct stack_table stacks = {0};
	VECTOR_FOR_EACH(row, &view->rows) {
		TRY(monitor_check(monitor));
		struct stack stack = stack_table_get(view->stacks, row->stack);
		size_t depth = 0;
		if (row->root != NO_ID && is_small[row->root])
			row->root = NO_ID;
		else
			while (depth < stack.depth && !is_small[stack.frames[depth]])
				depth++;
		TRY(vector_append(&stacks.frames, stack.frames, depth));
		TRY(stack_table_close(&stacks, &row->stack));
	}
	view_replace_stacks(view, &stacks);
	return NULL;
}
