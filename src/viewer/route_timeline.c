// Weight over time, in as many parts as the page can draw.
#include "viewer/routes.h"

enum { DEFAULT_PARTS = 300, MOST_PARTS = 4000, SAMPLES_PER_PART = 4, LEAST_PARTS = 32 };

struct timeline {
	int64_t span_ns;
	size_t count;
};

static struct symfold_error *write_parts(struct reply *reply, const char *key,
					 struct timeline timeline, const struct view *view,
					 const bool *rows)
{
	SCOPED(free) double *parts = NULL;
	TRY(ALLOCATE(parts, timeline.count));
	when_timeline(view, rows, timeline.span_ns, parts, timeline.count);
	json_begin_array(&reply->json, key);
	for (size_t i = 0; i < timeline.count && when_is_known(view); i++)
		value_write_json(&reply->json, NULL, value_real(parts[i] / view->weight_scale, 0));
	json_end_array(&reply->json);
	return NULL;
}

static struct symfold_error *find_rows_with(const struct exploration *exploration,
					    const char *function, bool **out)
{
	SCOPED(free) bool *wanted = NULL;
	const struct view *view = exploration->trace.view;
	TRY(exploration_find_frames(exploration, TRACE_RUN, bytes_of_string(function), &wanted));
	TRY(ALLOCATE(*out, view->rows.count));
	for (size_t row = 0; row < view->rows.count; row++) {
		struct stack stack = stack_table_get(view->stacks, view->rows.items[row].stack);
		bool found = false;
		for (size_t i = 0; i < stack.depth; i++)
			found |= wanted[stack.frames[i]];
		(*out)[row] = found;
	}
	return NULL;
}

static struct symfold_error *write_parts_in_state(struct reply *reply, const char *key,
						  struct timeline timeline, const struct view *view,
						  enum thread_state state)
{
	SCOPED(free) bool *rows = NULL;
	TRY(ALLOCATE(rows, view->rows.count));
	for (size_t row = 0; row < view->rows.count; row++)
		rows[row] = view->rows.items[row].state == state;
	return write_parts(reply, key, timeline, view, rows);
}

struct symfold_error *route_timeline(struct reply *reply)
{
	const struct request *request = reply->request;
	const struct view *view = reply->exploration->trace.view,
			  *base = reply->exploration->base.view;
	// With more parts than samples, steady work would look like a comb.
	size_t most_parts = MIN_OF(
		MAX_OF(view->profile->samples.count / SAMPLES_PER_PART, LEAST_PARTS), MOST_PARTS);
	struct timeline timeline = {
		MAX_OF(view->profile->duration_ns, base ? base->profile->duration_ns : 0),
		MIN_OF(request->width ?: DEFAULT_PARTS, most_parts),
	};
	reply_begin(reply);
	value_write_json(&reply->json, "duration_ms", value_ms(timeline.span_ns));
	TRY(write_parts(reply, "parts", timeline, view, NULL));
	if (view->tells_waits) {
		TRY(write_parts_in_state(reply, "running_parts", timeline, view, THREAD_RUNNING));
		TRY(write_parts_in_state(reply, "waiting_parts", timeline, view, THREAD_WAITING));
	}
	if (base)
		TRY(write_parts(reply, "parts_before", timeline, base, NULL));
	if (request->function) {
		SCOPED(free) bool *rows = NULL;
		TRY(find_rows_with(reply->exploration, request->function, &rows));
		TRY(write_parts(reply, "function_parts", timeline, view, rows));
	}
	return reply_end(reply);
}
