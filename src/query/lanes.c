#include "query/lanes.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/map.h"

// A thread's lane, with what orders it and its process.
struct ranked_lane {
	struct lane lane;
	const struct lane *heading;
	enum lane_order order;
};

static bool has_text(const struct view *view, const struct profile_thread *thread, const char *text)
{
	if (strcasestr(profile_text(view->profile, thread->name), text) ||
	    strcasestr(profile_text(view->profile, thread->process_name), text))
		return true;
	const uint32_t ids[] = {thread->pid, thread->tid};
	for (size_t i = 0; i < ARRAY_LENGTH(ids); i++) {
		char digits[16];
		snprintf(digits, sizeof(digits), "%" PRIu32, ids[i]);
		if (ids[i] != NO_ID && strstr(digits, text))
			return true;
	}
	return false;
}

static int compare_lanes(const struct lane *a, const struct lane *b, enum lane_order order)
{
	int by_weight = COMPARE(b->weights.total, a->weights.total);
	int by_running = COMPARE(b->weights.running, a->weights.running);
	int by_start = COMPARE(a->first_ns, b->first_ns);
	const int first[] = {
		[LANES_BY_WEIGHT] = by_weight,
		[LANES_BY_RUNNING] = by_running,
		[LANES_BY_WAITING] = COMPARE(b->weights.waiting, a->weights.waiting),
		[LANES_BY_START] = by_start,
	};
	return first[order] ?: by_weight ?: by_running ?: by_start ?: COMPARE(a->thread, b->thread);
}

static int compare_ranked(const void *a_pointer, const void *b_pointer)
{
	const struct ranked_lane *a = a_pointer, *b = b_pointer;
	return a->heading == b->heading ? compare_lanes(&a->lane, &b->lane, a->order)
					: compare_lanes(a->heading, b->heading, a->order);
}

static void add_to_heading(struct lane *heading, const struct lane *lane)
{
	if (!heading->is_heading)
		*heading = (struct lane){
			.thread = lane->thread, .first_ns = lane->first_ns, .is_heading = true};
	heading->weights.total += lane->weights.total;
	heading->weights.running += lane->weights.running;
	heading->weights.waiting += lane->weights.waiting;
	heading->first_ns = MIN_OF(heading->first_ns, lane->first_ns);
	heading->process_threads++;
}

static bool is_closed(const struct lane_options *options, const struct lane *heading)
{
	VECTOR_FOR_EACH(pid, &options->closed_pids) {
		if (*pid == heading->thread->names->pid)
			return true;
	}
	return false;
}

struct symfold_error *lanes_list(const struct thread_log *log, const struct lane_options *options,
				 lane_list *out)
{
	SCOPED_VALUE(vector_deinit) VECTOR(struct ranked_lane) ranked = {0};
	SCOPED_VALUE(map_deinit) struct map heading_of_process = {0};
	SCOPED(free) struct lane *headings = NULL;
	TRY(ALLOCATE(headings, log->threads.count));
	VECTOR_FOR_EACH(thread, &log->threads) {
		if (options->text && !has_text(log->view, thread->names, options->text))
			continue;
		uint64_t *heading_plus_one;
		TRY(map_slot(&heading_of_process, thread->names->process, &heading_plus_one));
		*heading_plus_one = *heading_plus_one ?: heading_of_process.entries.count;
		struct lane *heading = &headings[*heading_plus_one - 1];
		struct lane lane = {
			.thread = thread,
			.weights = thread_log_weigh(log, thread, &options->range),
			.first_ns = thread->first_ns,
		};
		add_to_heading(heading, &lane);
		TRY(vector_push(&ranked, (struct ranked_lane){lane, heading, options->order}));
	}
	vector_sort(&ranked, compare_ranked);

	const struct lane *heading = NULL;
	bool hides = false;
	VECTOR_FOR_EACH(item, &ranked) {
		if (item->heading != heading) {
			heading = item->heading;
			hides = heading->process_threads > 1 && is_closed(options, heading);
			TRY(heading->process_threads > 1 ? vector_push(out, *heading) : NULL);
		}
		item->lane.process_threads = heading->process_threads;
		TRY(hides ? NULL : vector_push(out, item->lane));
	}
	return NULL;
}

void coverage_parts_add(const struct coverage_parts *parts, struct time_range span)
{
	struct time_range window = parts->window;
	span = time_range_clip(span, window);
	if (!time_range_length(span))
		return;
	double count = (double)parts->count, length_ns = (double)time_range_length(window);
	double start = (double)(span.start_ns - window.start_ns) * count / length_ns;
	double end = (double)(span.end_ns - window.start_ns) * count / length_ns;
	for (size_t part = (size_t)start; part < parts->count && (double)part < end; part++)
		parts->covered[part] += MIN_OF(end, (double)part + 1) - MAX_OF(start, (double)part);
}

void lanes_cover(const struct thread_log *log, const struct logged_thread *thread,
		 const struct coverage_parts by_state[THREAD_STATE_COUNT])
{
	struct span_walk walk = thread_log_walk(log, thread, by_state->window);
	// Most spans continue the one before, and are added together with it.
	struct sample_span joined = {0}, span;
	while (span_walk_next(&walk, &span)) {
		if (span.time.start_ns == joined.time.end_ns && span.state == joined.state) {
			joined.time.end_ns = span.time.end_ns;
			continue;
		}
		coverage_parts_add(&by_state[joined.state], joined.time);
		joined = span;
	}
	coverage_parts_add(&by_state[joined.state], joined.time);
}
