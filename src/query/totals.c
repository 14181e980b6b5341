#include "query/totals.h"

#include "base/buffer.h"
#include "base/map.h"
#include "base/workers.h"

// Fewer rows than this do not repay a thread and its own sums.
enum { ROWS_PER_SHARE = 20000 };

struct sum {
	uint64_t exclusive, inclusive;
	uint32_t last_row; // plus one
};

struct summing {
	const struct totals *totals;
	struct monitor *monitor;
	size_t share_count;
	struct sum *sums; // `key_count` for each column, for each share of the rows
};

struct bytes totals_module_label(const struct view *view, const struct frame *frame)
{
	if (frame->module != NO_ID)
		return view->names[view->profile->modules.items[frame->module].name];
	return frame->flags & FRAME_MARKER ? view->names[frame->name] : BYTES_LITERAL("[unknown]");
}

static void append_thread_label(struct buffer *label, const struct view *view,
				const struct profile_thread *thread, enum totals_key by)
{
	uint32_t name = by == BY_THREAD && thread->name ? thread->name : thread->process_name;
	buffer_append(label, name ? view->names[name] : BYTES_LITERAL("[unknown]"));
	bool with_tid = by == BY_THREAD && thread->tid != NO_ID;
	if (thread->pid != NO_ID)
		buffer_printf(label, "-%u", thread->pid);
	else if (with_tid)
		buffer_append_string(label, "-?");
	if (with_tid)
		buffer_printf(label, "/%u", thread->tid);
}

static struct symfold_error *intern_label(struct totals *totals, uint32_t item,
					  struct buffer *label, uint32_t *out)
{
	const struct view *view = totals->view;
	buffer_clear(label);
	if (totals->by == BY_LABEL) {
		TRY(spelling_append_label(label, view->profile, totals->label, item));
	} else if (totals_are_of_threads(totals)) {
		append_thread_label(label, view, profile_thread_of(view->profile, item),
				    totals->by);
	} else {
		const struct frame *frame = &view->frames[item];
		if (totals->by == BY_MODULE)
			buffer_append(label, totals_module_label(view, frame));
		else if (totals->by == BY_LINE && frame->file && frame->line)
			buffer_printf(label, "%s:%u", view->names[frame->file].data, frame->line);
		else
			buffer_append(label, view->names[frame->name]);
	}
	TRY(buffer_check(label));
	return string_pool_intern(&totals->names, buffer_bytes(label), out);
}

// Gives each frame or origin its key, and each key its row.
static struct symfold_error *assign_keys(struct totals *totals, const bool *only_frames)
{
	const struct view *view = totals->view;
	bool of_origins = totals_are_of_origins(totals);
	size_t count = of_origins ? view->profile->origins.count : view->frame_count;
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	SCOPED_VALUE(map_deinit) struct map keys = {0};
	TRY(ALLOCATE(totals->keys, count));
	for (uint32_t item = 0; item < count; item++) {
		totals->keys[item] = NO_ID;
		if (!of_origins && only_frames && !only_frames[item])
			continue;
		uint32_t label;
		if (totals->by == BY_FUNCTION)
			label = view->frames[item].name;
		else
			TRY(intern_label(totals, item, &text, &label));
		// A pid that was used twice is two processes.
		uint32_t lifetime = totals_are_of_threads(totals)
					    ? profile_thread_of(view->profile, item)->process
					    : 0;
		uint64_t *key_plus_one;
		TRY(map_slot(&keys, map_key(lifetime, label), &key_plus_one));
		if (!*key_plus_one) {
			struct bytes name = totals->by == BY_FUNCTION
						    ? view->names[label]
						    : string_pool_bytes(&totals->names, label);
			TRY(vector_push(&totals->rows,
					(struct total){name, (uint32_t)totals->rows.count, item}));
			*key_plus_one = totals->rows.count;
		}
		totals->keys[item] = (uint32_t)*key_plus_one - 1;
	}
	totals->key_count = totals->rows.count;
	return NULL;
}

static void add_row(const struct totals *totals, uint32_t index, struct sum *sums)
{
	struct view_row row = totals->view->rows.items[index];
	struct stack stack = totals_items(totals, &totals->view->rows.items[index]);
	const uint32_t *keys = totals->keys;
	sums += row.column * totals->key_count;
	uint32_t key = NO_ID;
	for (size_t i = 0; i < stack.depth; i++) {
		key = keys[stack.frames[i]];
		if (key == NO_ID)
			continue;
		// A mask, since recursion is too irregular for a branch.
		uint64_t if_first = -(uint64_t)(sums[key].last_row != index + 1);
		sums[key].last_row = index + 1;
		sums[key].inclusive += row.weight & if_first;
	}
	if (key != NO_ID)
		sums[key].exclusive += row.weight;
}

static struct symfold_error *sum_share(void *context, size_t share)
{
	const struct summing *summing = context;
	const struct totals *totals = summing->totals;
	size_t row_count = totals->view->rows.count;
	struct sum *sums = summing->sums + share * totals->view->columns.count * totals->key_count;
	size_t end = row_count * (share + 1) / summing->share_count;
	for (size_t i = row_count * share / summing->share_count; i < end; i++) {
		TRY(monitor_check(summing->monitor));
		add_row(totals, (uint32_t)i, sums);
	}
	return NULL;
}

static struct symfold_error *sum_rows(struct totals *totals, struct monitor *monitor)
{
	const struct view *view = totals->view;
	size_t share_count = view->rows.count / MAX_OF(totals->key_count, ROWS_PER_SHARE) + 1;
	share_count = MIN_OF(share_count, workers_count(view->jobs));
	SCOPED(free) struct sum *sums = NULL;
	size_t column_count = view->columns.count;
	TRY(ALLOCATE(sums, share_count * column_count * totals->key_count));
	TRY(ALLOCATE(totals->weights, 2 * column_count * totals->key_count));
	struct summing summing = {totals, monitor, share_count, sums};
	TRY(workers_run(view->jobs, share_count, sum_share, &summing));

	totals->rows.count = 0;
	for (size_t key = 0; key < totals->key_count; key++) {
		struct total row = totals->rows.items[key];
		uint64_t *exclusive = totals->weights + 2 * column_count * key;
		uint64_t *inclusive = exclusive + column_count;
		bool seen = false;
		for (size_t part = 0; part < share_count * column_count; part++) {
			const struct sum *sum = &sums[part * totals->key_count + key];
			seen |= sum->last_row != 0;
			exclusive[part % column_count] += sum->exclusive;
			inclusive[part % column_count] += sum->inclusive;
		}
		row.exclusive = exclusive;
		row.inclusive = inclusive;
		if (seen)
			totals->rows.items[totals->rows.count++] = row;
	}
	return NULL;
}

static int compare_exclusive(const void *a_row, const void *b_row)
{
	const struct total *a = a_row, *b = b_row;
	int order = COMPARE(b->exclusive[0], a->exclusive[0])
			    ?: COMPARE(b->inclusive[0], a->inclusive[0]);
	return order ?: bytes_compare(a->name, b->name) ?: COMPARE(a->key, b->key);
}

static int compare_inclusive(const void *a_row, const void *b_row)
{
	const struct total *a = a_row, *b = b_row;
	return COMPARE(b->inclusive[0], a->inclusive[0]) ?: compare_exclusive(a, b);
}

struct symfold_error *totals_create(const struct view *view, const struct totals_options *options,
				    struct monitor *monitor, struct totals **out)
{
	SCOPED(totals_destroy) struct totals *totals = NULL;
	TRY(ALLOCATE(totals, 1));
	totals->view = view;
	totals->by = options->by;
	totals->label = options->label;
	TRY(assign_keys(totals, options->only_frames));
	TRY(sum_rows(totals, monitor));
	vector_sort(&totals->rows, options->by_inclusive ? compare_inclusive : compare_exclusive);
	*out = TAKE(totals);
	return NULL;
}

void totals_destroy(struct totals *totals)
{
	if (!totals)
		return;
	vector_deinit(&totals->rows);
	free(totals->keys);
	free(totals->weights);
	string_pool_deinit(&totals->names);
	free(totals);
}
