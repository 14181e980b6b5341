#include "query/view.h"

#include "base/map.h"
#include "profile/thread_state.h"
#include "query/art_frames.h"
#include "query/filter.h"
#include "query/rules.h"
#include "query/view_storage.h"

struct symfold_error *view_options_check(const struct view_options *options)
{
	SCOPED_VALUE(rules_deinit) struct rules rules = {0};
	return rules_compile(options, &rules);
}

void view_options_deinit(struct view_options *options)
{
	selection_deinit(&options->selection);
	vector_deinit(&options->presets);
	vector_deinit(&options->group);
	vector_deinit(&options->fold);
	vector_deinit(&options->include);
	vector_deinit(&options->exclude);
}

static struct symfold_error *spell_frames(struct view *view, const struct view_options *options,
					  struct monitor *monitor)
{
	struct spelt_frames *spelling = &view->storage->spelling;
	if (options->spelling && spelling_suits(options->spelling, &options->naming))
		TRY(spelling_init_from(spelling, options->spelling));
	else
		TRY(spelling_init(spelling, view->profile, &options->naming, monitor));
	view_take_spelling(view);
	return NULL;
}

static struct symfold_error *add_plain_frame(struct view *view, struct bytes name, uint32_t flags,
					     uint32_t *out)
{
	struct frame frame = {.module = NO_ID, .flags = flags};
	TRY(view_add_name(view, name, &frame.name));
	frame.qualified_name = frame.name;
	return view_add_frame(view, frame, out);
}

// Gives each origin the frame above its stacks, or NO_ID.
static struct symfold_error *add_roots(struct view *view, const struct naming_options *naming,
				       uint32_t *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	SCOPED_VALUE(map_deinit) struct map frame_of_name = {0};
	uint32_t flags = FRAME_ROOT | (naming->root == ROOT_LABEL ? FRAME_LABEL : 0);
	for (uint32_t origin = 0; origin < view->profile->origins.count; origin++) {
		buffer_clear(&text);
		TRY(spelling_append_root(&text, view->profile, naming, origin));
		uint32_t name;
		TRY(view_add_name(view, buffer_bytes(&text), &name));
		out[origin] = map_find_id(&frame_of_name, name);
		if (!name || out[origin] != NO_ID)
			continue;
		TRY(add_plain_frame(view, buffer_bytes(&text), flags, &out[origin]));
		TRY(map_set(&frame_of_name, name, out[origin]));
	}
	return NULL;
}

static void describe_column(struct view *view, struct view_column column)
{
	view->event = column.event;
	view->unit = column.unit;
	view->meaning = column.meaning;
	view->quantity = column.quantity;
	view->total = column.total;
	view->sample_count = column.sample_count;
	view->weight_is_time = quantity_is_time(column.quantity) && view->weight_scale == 1;
}

struct view view_of_column(const struct view *view, size_t column)
{
	struct view described = *view;
	describe_column(&described, view->columns.items[column]);
	return described;
}

static struct symfold_error *add_columns(struct view *view, const struct view_options *options)
{
	const struct profile *profile = view->profile;
	// An input without counts has only its weights, which keep their unit.
	view->weigh_samples = options->weigh_samples && profile->has_counts;
	view->weight_scale = view->weigh_samples ? 1 : profile->weight_scale;

	struct view_column counts = {.event = "", .unit = "samples", .meaning = "samples"};
	size_t end =
		MIN_OF(options->event + MAX_OF(options->event_count, 1), profile->events.count);
	for (uint32_t event = options->event; event < end; event++) {
		const struct event_type *type = &profile->events.items[event].type;
		struct view_column weights = {type->name, type->unit, type->meaning,
					      type->quantity};
		counts.event = type->name;
		TRY(vector_push(&view->columns, view->weigh_samples ? counts : weights));
	}
	return view->columns.count ? NULL : vector_push(&view->columns, counts);
}

static void describe_range(struct view *view, const struct selection *selection)
{
	view->range = (struct selection){
		.has_start = selection->has_start,
		.has_end = selection->has_end,
		.start_ns = selection->start_ns,
		.end_ns = selection->end_ns,
	};
	int64_t duration_ns = view->profile->duration_ns;
	view->start_ns = selection->has_start ? selection->start_ns : 0;
	view->end_ns = selection->has_end ? MIN_OF(selection->end_ns, duration_ns) : duration_ns;
	view->end_ns = MAX_OF(view->end_ns, view->start_ns);
}

static inline bool weigh_sample(const struct view *view, const struct profile_sample *sample,
				bool is_time, uint64_t *weight, uint64_t *count)
{
	*count = profile_sample_count(sample);
	*weight = view->weigh_samples ? *count : sample->weight;
	return !selection_limits_time(&view->range) ||
	       selection_clip(&view->range, is_time, sample->time_ns, weight, count);
}

struct symfold_error *view_find_frames(const struct view *view, struct bytes name, bool **out)
{
	TRY(ALLOCATE(*out, view->frame_count));
	for (uint32_t i = 0; i < view->frame_count; i++)
		(*out)[i] = !(view->frames[i].flags & FRAME_ROOT) &&
			    bytes_equal(view_frame_name(view, i), name);
	return NULL;
}

bool view_find_sample(const struct view *view, const struct profile_sample *sample,
		      uint32_t *row_out, uint64_t *weight_out)
{
	*row_out = view->row_of_profile_row.items[sample->row];
	uint64_t count;
	return *row_out != NO_ID &&
	       (view->columns.count == 1 || !view->rows.items[*row_out].column) &&
	       weigh_sample(view, sample, view->weight_is_time, weight_out, &count);
}

static bool selects_origin(const struct profile *profile, const struct selection *selection,
			   struct profile_origin origin)
{
	const struct profile_thread *thread = &profile->threads.items[origin.thread];
	struct selection_subject subject = {
		.pid = thread->pid,
		.tid = thread->tid,
		.strings = &profile->names,
		.process_name = thread->program_name,
		.command = thread->command,
		.labels = label_sets_get(&profile->labels, origin.labels),
	};
	return selection_has_subject(selection, &subject);
}

// Gives the view one row for each of the profile's, with the stack NO_ID if it is not chosen.
static struct symfold_error *choose_rows(struct view *view, const struct view_options *options)
{
	const struct profile *profile = view->profile;
	SCOPED(free) bool *chosen = NULL;
	SCOPED(free) uint32_t *roots = NULL;
	TRY(ALLOCATE(chosen, profile->origins.count));
	TRY(ALLOCATE(roots, profile->origins.count));
	TRY(add_roots(view, &options->naming, roots));
	for (size_t i = 0; i < profile->origins.count; i++)
		chosen[i] = profile->is_selected ||
			    selects_origin(profile, &options->selection, profile->origins.items[i]);
	TRY(vector_reserve(&view->rows, profile->rows.count));
	TRY(vector_resize(&view->row_of_profile_row, profile->rows.count));
	for (uint32_t i = 0; i < profile->rows.count; i++) {
		const struct profile_row *row = &profile->rows.items[i];
		bool is_shown = row->event >= options->event &&
				row->event - options->event < view->columns.count;
		// A row may hold only time that ran into the range, and no sample to count.
		bool is_kept = is_shown && chosen[row->origin] &&
			       (row->count || !view->weigh_samples || !profile->has_counts);
		view->row_of_profile_row.items[i] = i;
		view->rows.items[view->rows.count++] = (struct view_row){
			.root = roots[row->origin],
			.stack = is_kept ? row->stack : NO_ID,
			.thread = profile->origins.items[row->origin].thread,
			.origin = row->origin,
			.column = is_shown ? row->event - options->event : 0,
			.weight = view->weigh_samples ? row->count : row->weight,
			.count = row->count,
		};
	}
	return NULL;
}

static struct symfold_error *weigh_rows_in_range(struct view *view)
{
	if (view->rows.count && !view->profile->samples.count)
		return error_create(ERROR_USAGE,
				    "--start and --end need times, and this input has none");
	VECTOR_FOR_EACH(row, &view->rows)
		row->weight = row->count = 0;
	VECTOR_FOR_EACH(sample, &view->profile->samples) {
		struct view_row *row = &view->rows.items[sample->row];
		bool is_time = quantity_is_time(view->columns.items[row->column].quantity);
		uint64_t weight, count;
		if (weigh_sample(view, sample, is_time, &weight, &count)) {
			row->weight += weight;
			row->count += count;
		}
	}
	VECTOR_FOR_EACH(row, &view->rows) {
		if (!row->count && !row->weight)
			row->stack = NO_ID;
	}
	return NULL;
}

static void mark_states(struct view *view)
{
	if (view->quantity != QUANTITY_WALL_TIME)
		return;
	VECTOR_FOR_EACH(row, &view->rows) {
		if (!row->column)
			row->state = profile_origin_state(view->profile, row->origin);
		view->tells_waits |= row->state == THREAD_WAITING;
	}
}

// Rows keep the profile's order, so one pass both moves and renumbers them.
static void remove_dropped_rows(struct view *view)
{
	view->rows.count = 0;
	VECTOR_FOR_EACH(column, &view->columns)
		column->total = column->sample_count = 0;
	VECTOR_FOR_EACH(index, &view->row_of_profile_row) {
		if (*index == NO_ID || view->rows.items[*index].stack == NO_ID) {
			*index = NO_ID;
			continue;
		}
		struct view_row row = view->rows.items[*index];
		*index = (uint32_t)view->rows.count;
		view->rows.items[view->rows.count++] = row;
		view->columns.items[row.column].total += row.weight;
		view->columns.items[row.column].sample_count += row.count;
	}
	describe_column(view, view->columns.items[0]);
}

static struct symfold_error *drop_inlined_frames(struct view *view)
{
	bool has_any = false;
	for (size_t i = 0; i < view->frame_count; i++)
		has_any |= view->frames[i].flags & FRAME_INLINED;
	if (!has_any)
		return NULL;
	SCOPED_VALUE(stack_table_deinit) struct stack_table stacks = {0};
	VECTOR_FOR_EACH(row, &view->rows) {
		struct stack stack = stack_table_get(view->stacks, row->stack);
		for (size_t i = 0; i < stack.depth; i++) {
			if (!(view->frames[stack.frames[i]].flags & FRAME_INLINED))
				TRY(vector_push(&stacks.frames, stack.frames[i]));
		}
		TRY(stack_table_close(&stacks, &row->stack));
	}
	view_replace_stacks(view, &stacks);
	return NULL;
}

struct symfold_error *view_create(const struct profile *profile, const struct view_options *options,
				  struct monitor *monitor, struct view **out)
{
	SCOPED(view_destroy) struct view *view = NULL;
	TRY(ALLOCATE(view, 1));
	TRY(ALLOCATE(view->storage, 1));
	view->profile = profile;
	view->stacks = &profile->stacks;
	view->jobs = options->jobs;
	TRY(add_columns(view, options));
	describe_range(view, &options->selection);
	TRY(spell_frames(view, options, monitor));
	TRY(choose_rows(view, options));
	TRY(add_plain_frame(view, BYTES_LITERAL("ROOT"), FRAME_MARKER, &view->no_frame));

	if (selection_limits_time(&view->range) &&
	    (profile->samples.count || !profile->is_selected))
		TRY(weigh_rows_in_range(view));
	remove_dropped_rows(view);
	if (!options->naming.with_art_frames)
		TRY(art_frames_drop(view));
	if (options->naming.no_inlines)
		TRY(drop_inlined_frames(view));
	TRY(filter_by_patterns(view, options, monitor));
	remove_dropped_rows(view);
	if (options->fold_percent > 0)
		TRY(filter_by_percent(view, options->fold_percent, monitor));
	mark_states(view);
	*out = TAKE(view);
	return NULL;
}

void view_destroy(struct view *view)
{
	if (!view)
		return;
	if (view->storage) {
		spelling_deinit(&view->storage->spelling);
		stack_table_deinit(&view->storage->stacks);
		profile_destroy(view->storage->profile);
		diff_facts_deinit(&view->storage->facts);
	}
	free(view->storage);
	vector_deinit(&view->rows);
	vector_deinit(&view->columns);
	vector_deinit(&view->row_of_profile_row);
	free(view);
}
