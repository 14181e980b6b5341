// The first rows of the table by name, in any order.
#include "query/comparison.h"
#include "viewer/exact_patterns.h"
#include "viewer/routes.h"

static struct symfold_error *keep_matches(struct totals *totals, struct bytes search,
					  const struct callers *found)
{
	// A function also matches by its module, as in the other views.
	SCOPED(free) bool *names = NULL;
	SCOPED(pattern_destroy) struct pattern *pattern = NULL;
	TRY(totals->by == BY_FUNCTION ? reply_found_names(found, &names)
				      : pattern_compile(search, &pattern));
	size_t kept = 0;
	VECTOR_FOR_EACH(row, &totals->rows) {
		bool matches = names && names[totals->view->frames[row->example].name];
		if (pattern)
			TRY(pattern_match(pattern, row->name, &matches));
		if (matches)
			totals->rows.items[kept++] = *row;
	}
	totals->rows.count = kept;
	return NULL;
}

static int compare_names(const void *a_row, const void *b_row)
{
	const struct total *a = a_row, *b = b_row;
	int order = strcasecmp((const char *)a->name.data, (const char *)b->name.data);
	return order ?: bytes_compare(a->name, b->name) ?: COMPARE(a->key, b->key);
}

static int compare_first_times(const void *a_row, const void *b_row, void *context)
{
	const struct total *a = a_row, *b = b_row;
	const int64_t *first_ns = context;
	return COMPARE(first_ns[a->key], first_ns[b->key]) ?: compare_names(a, b);
}

static struct symfold_error *sort_by_first_time(struct totals *totals, struct monitor *monitor)
{
	if (!totals->rows.count || !when_is_known(totals->view))
		return NULL;
	SCOPED(free) struct when *whens = NULL;
	SCOPED(free) int64_t *first_ns = NULL;
	TRY(when_of_totals(totals, totals->rows.count, monitor, &whens));
	TRY(ALLOCATE(first_ns, totals->key_count));
	for (size_t i = 0; i < totals->rows.count; i++)
		first_ns[totals->rows.items[i].key] = whens[i].first_ns;
	qsort_r(totals->rows.items, totals->rows.count, sizeof(*totals->rows.items),
		compare_first_times, first_ns);
	return NULL;
}

static void swap_rows(struct totals *totals, size_t a, size_t b)
{
	struct total row = totals->rows.items[a];
	totals->rows.items[a] = totals->rows.items[b];
	totals->rows.items[b] = row;
}

static struct symfold_error *sort_rows(struct totals *totals, const struct request *request,
				       struct monitor *monitor)
{
	if (request->sort == ORDER_NAME)
		vector_sort(&totals->rows, compare_names);
	else if (request->sort == ORDER_FIRST)
		TRY(sort_by_first_time(totals, monitor));
	for (size_t i = 0; request->reverse && i < totals->rows.count / 2; i++)
		swap_rows(totals, i, totals->rows.count - 1 - i);
	return NULL;
}

// The chosen function comes after the first `count` rows if it is not among them.
static size_t add_chosen_row(struct totals *totals, size_t count, const char *function)
{
	for (size_t i = count; function && totals->by == BY_FUNCTION && i < totals->rows.count;
	     i++) {
		if (bytes_is(totals->rows.items[i].name, function)) {
			swap_rows(totals, i, count);
			return count + 1;
		}
	}
	return count;
}

// The value of `label` that chooses the row's samples. A row of several values, or none, has none.
static void write_label(struct reply *reply, const struct totals *totals, const struct total *row)
{
	const struct view *view = reply->view;
	struct label_set set = label_sets_get(&view->profile->labels,
					      view->profile->origins.items[row->example].labels);
	for (size_t i = 0; i < set.count; i++) {
		if (!bytes_is(view->names[set.items[i].key], totals->label) ||
		    !bytes_equal(view->names[set.items[i].value], row->name))
			continue;
		buffer_clear(&reply->scratch);
		buffer_printf(&reply->scratch, "%s=%s", totals->label, row->name.data);
		json_bytes(&reply->json, "label", buffer_bytes(&reply->scratch));
		return;
	}
}

// A table by module also has a row for each marker, and for each group of frames in no module.
static void write_module(struct reply *reply, const struct total *row)
{
	const struct frame *frame = &reply->view->frames[row->example];
	if (exact_patterns_know_module(reply->view, frame))
		json_bytes(&reply->json, "module", row->name);
	else if (frame->flags & FRAME_MARKER)
		json_bytes(&reply->json, "function", row->name);
}

static void write_row(struct reply *reply, const struct totals *totals, const struct total *row,
		      const struct when *when)
{
	const struct view *view = reply->view;
	struct json *json = &reply->json;
	json_begin_object(json, NULL);
	if (totals->by == BY_FUNCTION)
		reply_frame(reply, row->example);
	else
		reply_name(reply, row->name);
	if (totals->by == BY_LINE)
		json_bytes(json, "function", view_frame_name(view, row->example));
	if (totals->by == BY_MODULE)
		write_module(reply, row);
	if (totals->by == BY_LABEL)
		write_label(reply, totals, row);
	if (totals_are_of_threads(totals)) {
		// Where a trace has only the ids of threads, each counts as a process.
		const struct profile_thread *thread = totals_thread(totals, row);
		bool stands_in = totals->by == BY_PROCESS && thread->pid == NO_ID;
		value_write_json(json, "pid", value_id(stands_in ? thread->tid : thread->pid));
	}
	if (totals->by == BY_THREAD)
		value_write_json(json, "tid", value_id(totals_thread(totals, row)->tid));
	reply_weights(reply, "exclusive", row->exclusive);
	reply_weights(reply, "inclusive", row->inclusive);
	reply_when(reply, when);
	json_end_object(json);
}

struct symfold_error *route_top(struct reply *reply)
{
	const struct request *request = reply->request;
	if (reply->view->is_diff && request->totals.by > BY_MODULE)
		return error_create(ERROR_USAGE, "--by: a diff sums by function or module");
	SCOPED(callers_destroy) struct callers *found = NULL;
	TRY(reply_search(reply, &found));
	struct totals_options options = request->totals;
	options.by_inclusive = request->sort == ORDER_INCLUSIVE;
	SCOPED(comparison_destroy) struct comparison *comparison = NULL;
	SCOPED(totals_destroy) struct totals *plain = NULL;
	TRY(reply->view->is_diff
		    ? comparison_create(reply->view, &options, reply->monitor, &comparison)
		    : totals_create(reply->view, &options, reply->monitor, &plain));
	struct totals *totals = comparison ? comparison->totals : plain;
	reply->test = comparison ? &comparison->test : NULL;
	if (found)
		TRY(keep_matches(totals, bytes_of_string(request->search), found));
	TRY(sort_rows(totals, request, reply->monitor));
	size_t count = add_chosen_row(totals, MIN_OF(reply_most_rows(reply), totals->rows.count),
				      request->function);
	SCOPED(free) struct when *whens = NULL;
	if (when_is_known(reply->view))
		TRY(when_of_totals(totals, count, reply->monitor, &whens));

	reply_begin(reply);
	if (found && request->totals.by == BY_FUNCTION)
		reply_weights(reply, "matched", found->inclusive);
	json_u64(&reply->json, "rows_omitted", totals->rows.count - count);
	json_begin_array(&reply->json, "rows");
	for (size_t i = 0; i < count; i++)
		write_row(reply, totals, &totals->rows.items[i], whens ? &whens[i] : NULL);
	json_end_array(&reply->json);
	return reply_end(reply);
}
