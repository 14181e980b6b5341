// The flame chart of one thread, in as much detail as the page can draw.
#include "query/chart.h"
#include "query/function_lookup.h"
#include "viewer/reply_time.h"
#include "viewer/routes.h"

enum { DEFAULT_LEVELS = 64, MOST_LEVELS = 256 };

// The busiest of the chosen threads, or of all if the request chooses none. Running time comes
// first, since in wall time the heaviest is often one that only sleeps. The window plays no part,
// so that zooming and panning stay with one thread.
static const struct logged_thread *find_thread(const struct reply *reply,
					       const struct thread_log *log)
{
	const struct logged_thread *best = NULL;
	bool best_is_chosen = false;
	VECTOR_FOR_EACH(thread, &log->threads) {
		bool is_chosen = reply_chooses_thread(reply, log, thread);
		if (!is_chosen && reply->request->threads.count)
			continue;
		int order = best ? COMPARE(is_chosen, best_is_chosen) : 1;
		order = order ?: COMPARE(thread->weights.running, best->weights.running);
		order = order ?: COMPARE(thread->weights.total, best->weights.total);
		if (order > 0) {
			best = thread;
			best_is_chosen = is_chosen;
		}
	}
	return best;
}

static void write_slices(struct json *json, const struct chart *chart, int64_t start_ns)
{
	json_begin_array(json, "slices");
	VECTOR_FOR_EACH(slice, &chart->slices) {
		json_begin_array(json, NULL);
		json_u64(json, NULL, (uint64_t)(slice->time.start_ns - start_ns));
		json_u64(json, NULL, (uint64_t)(slice->time.end_ns - start_ns));
		json_u64(json, NULL, slice->samples);
		json_u64(json, NULL, (uint64_t)slice->state_ns[THREAD_RUNNING]);
		json_u64(json, NULL, (uint64_t)slice->state_ns[THREAD_WAITING]);
		json_u64(json, NULL, (uint64_t)slice->state_ns[THREAD_STATE_UNKNOWN]);
		json_end_array(json);
	}
	json_end_array(json);
}

static struct symfold_error *write_box(struct reply *reply, const struct chart_box *box,
				       struct frame_list *frames)
{
	struct json *json = &reply->json;
	json_begin_array(json, NULL);
	if (box->frame == NO_ID)
		json_raw(json, NULL, "null");
	else
		TRY(reply_frame_index(reply, NULL, frames, box->frame));
	json_u64(json, NULL, box->first_slice);
	json_u64(json, NULL, box->slice_count);
	json_u64(json, NULL, (uint64_t)box->time_ns);
	json_end_array(json);
	return NULL;
}

static struct symfold_error *write_levels(struct reply *reply, const struct chart *chart,
					  struct frame_list *frames)
{
	json_begin_array(&reply->json, "levels");
	VECTOR_FOR_EACH(level, &chart->levels) {
		json_begin_array(&reply->json, NULL);
		VECTOR_FOR_EACH(box, level)
			TRY(write_box(reply, box, frames));
		json_end_array(&reply->json);
	}
	json_end_array(&reply->json);
	return NULL;
}

// Other routes weigh a search in the whole view. Here only the frames that are shown are tried.
static struct symfold_error *find_matches(const struct reply *reply, const u32_vector *frames,
					  bool **out)
{
	const struct view *view = reply->view;
	SCOPED(pattern_destroy) struct pattern *pattern = NULL;
	TRY(pattern_compile(bytes_of_string(reply->request->search), &pattern));
	TRY(function_lookup_bind(view, pattern));
	TRY(ALLOCATE(*out, frames->count));
	for (size_t i = 0; i < frames->count; i++) {
		const struct frame *frame = &view->frames[frames->items[i]];
		bool *matches = &(*out)[i];
		TRY(pattern_match(pattern, view->names[frame->qualified_name], matches));
		TRY(*matches ? NULL : pattern_match(pattern, view->names[frame->name], matches));
	}
	return NULL;
}

static struct symfold_error *write_frames(struct reply *reply, const u32_vector *frames)
{
	struct json *json = &reply->json;
	SCOPED(free) bool *matches = NULL;
	const char *search = reply->request->search;
	struct symfold_error *err =
		search && *search ? find_matches(reply, frames, &matches) : NULL;
	if (err)
		return error_wrap(err, "--search");
	json_begin_array(json, "frames");
	for (size_t i = 0; i < frames->count; i++) {
		json_begin_object(json, NULL);
		reply_drawn_frame(reply, frames->items[i]);
		if (matches)
			json_bool(json, "matches", matches[i]);
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

struct symfold_error *route_chart(struct reply *reply)
{
	const struct request *request = reply->request;
	struct json *json = &reply->json;
	struct timed_reply timed;
	TRY(reply_begin_timed(reply, &timed));
	struct chart_options options = {
		.window = timed.window,
		.columns = timed.width,
		.first_level = request->first,
		.end_level = (size_t)request->first +
			     MIN_OF(request->rows ?: DEFAULT_LEVELS, MOST_LEVELS),
	};
	SCOPED_VALUE(chart_deinit) struct chart chart = {0};
	const struct logged_thread *thread = find_thread(reply, timed.log);
	if (thread) {
		TRY(chart_build(timed.log, thread, &options, &chart));
		json_begin_object(json, "thread");
		reply_thread(reply, timed.log, thread);
		json_bool(json, "is_chosen", reply_chooses_thread(reply, timed.log, thread));
		json_end_object(json);
		TRY(reply_pauses(reply, &timed, thread->names->process));
	}
	json_u64(json, "threads", timed.log->threads.count);
	json_u64(json, "depth", chart.depth);
	json_u64(json, "first", options.first_level);
	write_slices(json, &chart, timed.window.start_ns);
	SCOPED_VALUE(frame_list_deinit) struct frame_list drawn = {0};
	TRY(write_levels(reply, &chart, &drawn));
	TRY(write_frames(reply, &drawn.frames));
	return reply_end(reply);
}
