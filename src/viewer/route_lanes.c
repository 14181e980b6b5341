// One page of the list of threads, with when each ran and waited.
#include "viewer/reply_time.h"
#include "viewer/routes.h"

enum { DEFAULT_LANES = 50, MOST_LANES = 300 };

static struct symfold_error *write_parts(struct reply *reply, const struct timed_reply *timed,
					 const struct logged_thread *thread)
{
	SCOPED(free) double *covered = NULL;
	TRY(ALLOCATE(covered, THREAD_STATE_COUNT * timed->width));
	struct coverage_parts by_state[THREAD_STATE_COUNT];
	for (size_t state = 0; state < THREAD_STATE_COUNT; state++)
		by_state[state] = (struct coverage_parts){timed->window, timed->width,
							  covered + state * timed->width};
	lanes_cover(timed->log, thread, by_state);
	reply_coverage(reply, "running", &by_state[THREAD_RUNNING]);
	reply_coverage(reply, "waiting", &by_state[THREAD_WAITING]);
	reply_coverage(reply, "sampled", &by_state[THREAD_STATE_UNKNOWN]);
	return NULL;
}

static struct symfold_error *write_lane(struct reply *reply, const struct timed_reply *timed,
					const struct lane *lane, bool tells_pauses)
{
	struct json *json = &reply->json;
	const struct profile_thread *names = lane->thread->names;
	json_begin_object(json, NULL);
	json_string(json, "kind", lane->is_heading ? "process" : "thread");
	json_u64(json, "threads", lane->process_threads);
	reply_thread_weights(reply, lane->weights);
	if (lane->is_heading) {
		json_bytes(json, "name", reply->view->names[names->process_name]);
		value_write_json(json, "pid", value_id(names->pid));
	} else {
		reply_thread(reply, timed->log, lane->thread);
		TRY(write_parts(reply, timed, lane->thread));
	}
	json_bool(json, "opens_process", tells_pauses);
	TRY(tells_pauses ? reply_pauses(reply, timed, names->process) : NULL);
	json_end_object(json);
	return NULL;
}

static bool opens_process(const struct lane *lane)
{
	return lane->is_heading || lane->process_threads == 1;
}

// The number of lanes if none is chosen.
static size_t find_chosen(const struct reply *reply, const struct thread_log *log,
			  const lane_list *lanes)
{
	size_t place = 0;
	while (place < lanes->count &&
	       (lanes->items[place].is_heading ||
		!reply_chooses_thread(reply, log, lanes->items[place].thread)))
		place++;
	return place;
}

struct symfold_error *route_lanes(struct reply *reply)
{
	const struct request *request = reply->request;
	struct json *json = &reply->json;
	struct timed_reply timed;
	TRY(reply_begin_timed(reply, &timed));
	struct lane_options options = {
		.range = timed.range,
		.order = request->order,
		.text = request->find,
		.closed_pids = request->closed,
	};
	SCOPED_VALUE(vector_deinit) lane_list lanes = {0};
	TRY(lanes_list(timed.log, &options, &lanes));

	size_t rows = MIN_OF(request->rows ?: DEFAULT_LANES, MOST_LANES);
	size_t first = request->first, chosen = find_chosen(reply, timed.log, &lanes);
	if (chosen < lanes.count) {
		json_u64(json, "chosen", chosen);
		first = chosen - MIN_OF(chosen, rows / 2);
	}
	// A list that has become shorter still fills the page.
	first = MIN_OF(first, lanes.count - MIN_OF(lanes.count, rows));
	size_t threads = 0;
	VECTOR_FOR_EACH(lane, &lanes)
		threads += opens_process(lane) ? lane->process_threads : 0;
	json_u64(json, "threads", threads);
	json_u64(json, "count", lanes.count);
	json_u64(json, "first", first);
	json_begin_array(json, "lanes");
	for (size_t i = first; i < MIN_OF(first + rows, lanes.count); i++) {
		const struct lane *lane = &lanes.items[i];
		TRY(monitor_check(reply->monitor));
		TRY(write_lane(reply, &timed, lane, i == first || opens_process(lane)));
	}
	json_end_array(json);
	return reply_end(reply);
}
