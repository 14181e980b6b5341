#include "viewer/reply_time.h"

#include "write/view_report.h"

enum { DEFAULT_WIDTH = 600, MOST_WIDTH = 2000 };

static struct symfold_error *find_range(const struct request *request, struct selection *out)
{
	const struct selection *own = &request->options.view.selection;
	struct time_bound from = request->from, to = request->to;
	if (to.is_given && from.time_ns > to.time_ns)
		return error_create(ERROR_USAGE, "--from: the range ends before it starts");
	*out = (struct selection){
		.has_start = own->has_start || from.is_given,
		.has_end = own->has_end || to.is_given,
		.start_ns = MAX_OF(own->has_start ? own->start_ns : 0, from.time_ns),
		.end_ns = MIN_OF(own->has_end ? own->end_ns : INT64_MAX,
				 to.is_given ? to.time_ns : INT64_MAX),
	};
	return NULL;
}

static void write_exact_ms(struct json *json, const char *key, int64_t time_ns)
{
	struct value value = value_signed(time_ns);
	value.decimals = 6;
	value.trims_zeros = true;
	value_write_json(json, key, value);
}

struct symfold_error *reply_begin_timed(struct reply *reply, struct timed_reply *out)
{
	const struct side_view *side = &reply->exploration->trace;
	TRY(find_range(reply->request, &out->range));
	TRY(exploration_thread_log(reply->exploration, &out->log));
	// A trace may end with its last sample, which would then have no room.
	int64_t duration_ns = MAX_OF(side->view->profile->duration_ns, out->log->end_ns);
	int64_t start_ns = out->range.start_ns;
	out->window = (struct time_range){
		start_ns, MAX_OF(MIN_OF(out->range.end_ns, duration_ns), start_ns + 1)};
	out->width = MIN_OF(reply->request->width ?: DEFAULT_WIDTH, MOST_WIDTH);

	reply_begin(reply);
	reply->view = side->view;
	struct json *json = &reply->json;
	json_bool(json, "has_times", when_is_known(side->view));
	write_exact_ms(json, "duration_ms", duration_ns);
	write_exact_ms(json, "from_ms", out->window.start_ns);
	write_exact_ms(json, "to_ms", out->window.end_ns);
	return NULL;
}

static uint32_t lane_number(const struct thread_log *log, const struct logged_thread *thread)
{
	return (uint32_t)(thread->names - log->view->profile->threads.items) + 1;
}

bool reply_chooses_thread(const struct reply *reply, const struct thread_log *log,
			  const struct logged_thread *thread)
{
	const struct request *request = reply->request;
	bool has_tid = false;
	VECTOR_FOR_EACH(tid, &request->threads)
		has_tid |= *tid == thread->names->tid;
	if (request->threads.count && !has_tid)
		return false;
	return request->lane && !thread->has_own_tid ? request->lane == lane_number(log, thread)
						     : has_tid;
}

void reply_thread(struct reply *reply, const struct thread_log *log,
		  const struct logged_thread *thread)
{
	struct json *json = &reply->json;
	const struct profile_thread *names = thread->names;
	json_bytes(json, "name", reply->view->names[names->name ?: names->process_name]);
	json_bytes(json, "process", reply->view->names[names->process_name]);
	value_write_json(json, "pid", value_id(names->pid));
	value_write_json(json, "tid", value_id(names->tid));
	if (!thread->has_own_tid)
		json_u64(json, "lane", lane_number(log, thread));
}

void reply_thread_weights(struct reply *reply, struct thread_weights weights)
{
	value_write_json(&reply->json, "weight", view_report_weight(reply->view, weights.total));
	value_write_json(&reply->json, "running_weight",
			 view_report_weight(reply->view, weights.running));
	value_write_json(&reply->json, "waiting_weight",
			 view_report_weight(reply->view, weights.waiting));
}

void reply_coverage(struct reply *reply, const char *key, const struct coverage_parts *parts)
{
	size_t first = 0;
	while (first < parts->count && !parts->covered[first])
		first++;
	if (first == parts->count)
		return;
	json_begin_array(&reply->json, key);
	for (size_t i = 0; i < parts->count; i++) {
		double percent = MIN_OF(100 * parts->covered[i], 100);
		json_u64(&reply->json, NULL, percent ? MAX_OF((uint64_t)(percent + 0.5), 1) : 0);
	}
	json_end_array(&reply->json);
}

struct symfold_error *reply_pauses(struct reply *reply, const struct timed_reply *timed,
				   uint32_t process)
{
	SCOPED(free) double *covered = NULL;
	TRY(ALLOCATE(covered, timed->width));
	struct coverage_parts parts = {timed->window, timed->width, covered};
	VECTOR_FOR_EACH(span, &reply->exploration->trace.load->activity.spans) {
		if (span->kind == ACTIVITY_PAUSE && span->process == process)
			coverage_parts_add(&parts,
					   (struct time_range){span->start_ns, span->end_ns});
	}
	reply_coverage(reply, "paused", &parts);
	return NULL;
}
