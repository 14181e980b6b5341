#include "query/thread_log.h"

#include "base/map.h"
#include "profile/thread_state.h"

// The usual gap is the median of about so many, taken evenly from the whole log.
enum { MEASURED_GAPS = 1000 };
// With no gap to go by, a sample lasts for this part of the trace.
enum { LONE_SAMPLE_PARTS = 1000 };

void thread_log_destroy(struct thread_log *log)
{
	if (!log)
		return;
	vector_deinit(&log->threads);
	free(log->samples);
	free(log->state_of_profile_row);
	free(log);
}

// Gives each of the profile's threads its place in the log, or NO_ID. A thread that was renamed
// is several of the profile's, and one here.
static struct symfold_error *add_threads(struct thread_log *log, uint32_t *place_of_thread)
{
	const struct profile *profile = log->view->profile;
	SCOPED(free) bool *has_rows = NULL;
	TRY(ALLOCATE(has_rows, profile->threads.count));
	VECTOR_FOR_EACH(row, &log->view->rows)
		has_rows[row->thread] = true;

	SCOPED_VALUE(map_deinit) struct map place_of_key = {0};
	SCOPED_VALUE(map_deinit) struct map count_of_tid = {0};
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.items[i];
		uint64_t key = thread->tid == NO_ID ? map_key(NO_ID, i)
						    : map_key(thread->process, thread->tid);
		uint32_t *place = &place_of_thread[i];
		*place = map_find_id(&place_of_key, key);
		if (!has_rows[i])
			continue;
		if (*place == NO_ID) {
			uint64_t *count;
			*place = (uint32_t)log->threads.count;
			TRY(map_set(&place_of_key, key, *place));
			TRY(vector_push(&log->threads, (struct logged_thread){0}));
			TRY(map_slot(&count_of_tid, thread->tid, &count));
			++*count;
		}
		log->threads.items[*place].names = thread;
	}
	VECTOR_FOR_EACH(thread, &log->threads) {
		uint32_t tid = thread->names->tid;
		thread->has_own_tid = tid != NO_ID && map_find_id(&count_of_tid, tid) == 1;
	}
	return NULL;
}

static enum thread_state state_of(const struct profile *profile, const struct event_type *type,
				  uint32_t origin)
{
	if (type->quantity == QUANTITY_OFF_CPU_TIME)
		return THREAD_WAITING;
	return type->follows_cpu ? THREAD_RUNNING : profile_origin_state(profile, origin);
}

static inline void add_weight(struct thread_weights *weights, uint8_t state, uint64_t weight)
{
	weights->total += state == SAMPLE_DROPPED ? 0 : weight;
	weights->running += state == THREAD_RUNNING ? weight : 0;
	weights->waiting += state == THREAD_WAITING ? weight : 0;
}

// The rows of the view's event keep their thread even if a filter drops them, since their
// samples still tell when the ones before them ended.
static struct symfold_error *place_rows(struct thread_log *log, const uint32_t *place_of_thread,
					uint32_t *place_of_row)
{
	const struct view *view = log->view;
	const struct profile *profile = view->profile;
	uint32_t event = NO_ID;
	for (size_t i = 0; i < profile->rows.count && event == NO_ID; i++) {
		if (view->row_of_profile_row.items[i] != NO_ID)
			event = profile->rows.items[i].event;
	}
	const struct event_type *type = &profile->events.items[event].type;
	log->has_lengths = quantity_is_time(type->quantity);
	SCOPED(free) uint8_t *state_of_origin = NULL;
	TRY(ALLOCATE(state_of_origin, profile->origins.count));
	for (uint32_t origin = 0; origin < profile->origins.count; origin++)
		state_of_origin[origin] = state_of(profile, type, origin);

	for (size_t i = 0; i < profile->rows.count; i++) {
		const struct profile_row *row = &profile->rows.items[i];
		place_of_row[i] =
			row->event == event
				? place_of_thread[profile->origins.items[row->origin].thread]
				: NO_ID;
		uint32_t shown = view->row_of_profile_row.items[i];
		log->state_of_profile_row[i] =
			shown == NO_ID ? SAMPLE_DROPPED : state_of_origin[row->origin];
		if (shown != NO_ID)
			add_weight(&log->threads.items[place_of_row[i]].weights,
				   log->state_of_profile_row[i], view->rows.items[shown].weight);
	}
	return NULL;
}

static struct symfold_error *place_samples(struct thread_log *log, const uint32_t *place_of_row)
{
	const sample_log *samples = &log->view->profile->samples;
	if (samples->count >= NO_ID)
		return error_create(ERROR_LIMIT, "too many samples to show in time order");
	VECTOR_FOR_EACH(sample, samples) {
		if (place_of_row[sample->row] != NO_ID)
			log->threads.items[place_of_row[sample->row]].sample_count++;
	}
	TRY(ALLOCATE(log->samples, samples->count));
	uint32_t *unused = log->samples;
	VECTOR_FOR_EACH(thread, &log->threads) {
		thread->samples = unused;
		unused += thread->sample_count;
		thread->sample_count = 0;
	}
	for (uint32_t i = 0; i < samples->count; i++) {
		uint32_t place = place_of_row[samples->items[i].row];
		if (place == NO_ID)
			continue;
		struct logged_thread *thread = &log->threads.items[place];
		thread->samples[thread->sample_count++] = i;
		thread->heaviest_sample = MAX_OF(thread->heaviest_sample, samples->items[i].weight);
	}
	return NULL;
}

static struct symfold_error *find_usual_gap(struct thread_log *log)
{
	const struct profile *profile = log->view->profile;
	const struct profile_sample *samples = profile->samples.items;
	size_t count = 0;
	VECTOR_FOR_EACH(thread, &log->threads)
		count += thread->sample_count;
	SCOPED_VALUE(vector_deinit) u64_vector gaps = {0};
	VECTOR_FOR_EACH(thread, &log->threads) {
		for (size_t i = 1; i < thread->sample_count; i += count / MEASURED_GAPS + 1) {
			uint64_t gap_ns = (uint64_t)samples[thread->samples[i]].time_ns -
					  (uint64_t)samples[thread->samples[i - 1]].time_ns;
			if (gap_ns)
				TRY(vector_push(&gaps, gap_ns));
		}
	}
	vector_sort(&gaps, compare_u64);
	log->usual_gap_ns = gaps.count
				    ? gaps.items[(gaps.count - 1) / 2]
				    : (uint64_t)MAX_OF(profile->duration_ns / LONE_SAMPLE_PARTS, 1);
	return NULL;
}

static void find_ends(struct thread_log *log)
{
	const struct profile_sample *samples = log->view->profile->samples.items;
	VECTOR_FOR_EACH(thread, &log->threads) {
		if (!thread->sample_count)
			continue;
		const struct profile_sample *last =
			&samples[thread->samples[thread->sample_count - 1]];
		__int128 end_ns = (__int128)last->time_ns +
				  (log->has_lengths ? last->weight : log->usual_gap_ns);
		thread->first_ns = samples[thread->samples[0]].time_ns;
		log->end_ns = MAX_OF(log->end_ns, (int64_t)MIN_OF(end_ns, INT64_MAX));
	}
}

struct symfold_error *thread_log_create(const struct view *view, struct thread_log **out)
{
	const struct profile *profile = view->profile;
	SCOPED(thread_log_destroy) struct thread_log *log = NULL;
	TRY(ALLOCATE(log, 1));
	log->view = view;
	if (profile->samples.count && view->rows.count) {
		SCOPED(free) uint32_t *place_of_thread = NULL;
		SCOPED(free) uint32_t *place_of_row = NULL;
		TRY(ALLOCATE(place_of_thread, profile->threads.count));
		TRY(ALLOCATE(place_of_row, profile->rows.count));
		TRY(ALLOCATE(log->state_of_profile_row, profile->rows.count));
		TRY(add_threads(log, place_of_thread));
		TRY(place_rows(log, place_of_thread, place_of_row));
		TRY(place_samples(log, place_of_row));
		TRY(log->has_lengths ? NULL : find_usual_gap(log));
		find_ends(log);
	}
	*out = TAKE(log);
	return NULL;
}

// How many of the thread's samples were taken before that time.
static size_t count_before(const struct thread_log *log, const struct logged_thread *thread,
			   __int128 time_ns)
{
	const struct profile_sample *samples = log->view->profile->samples.items;
	u32_vector indexes = {.items = thread->samples, .count = thread->sample_count};
	return VECTOR_PARTITION(index, &indexes, samples[*index].time_ns < time_ns);
}

struct thread_weights thread_log_weigh(const struct thread_log *log,
				       const struct logged_thread *thread,
				       const struct selection *range)
{
	// A selection also keeps samples that lie just outside it. This is more than that slack.
	enum { MARGIN_NS = 1000 };
	const struct view *view = log->view;
	if (!selection_limits_time(range))
		return thread->weights;
	__int128 start_ns = range->has_start ? range->start_ns : INT64_MIN;
	__int128 end_ns = range->has_end ? range->end_ns : INT64_MAX;
	uint64_t longest_ns = view->weight_is_time ? thread->heaviest_sample : 0;
	// Only the samples near an end of the range can be cut by it.
	size_t first_whole = count_before(log, thread, start_ns);
	size_t end_of_whole = count_before(log, thread, end_ns - longest_ns);
	size_t end = count_before(log, thread, end_ns + MARGIN_NS);

	const struct profile_sample *samples = view->profile->samples.items;
	struct thread_weights weights = {0};
	for (size_t i = count_before(log, thread, start_ns - longest_ns - MARGIN_NS); i < end;
	     i++) {
		thread_log_prefetch(samples, thread->samples + i, thread->samples + end);
		const struct profile_sample *sample = &samples[thread->samples[i]];
		uint64_t weight =
			view->weigh_samples ? profile_sample_count(sample) : sample->weight;
		if (UNLIKELY(i < first_whole || i >= end_of_whole)) {
			uint64_t cut = weight, count = 1;
			selection_clip(range, view->weight_is_time, sample->time_ns, &cut, &count);
			weight = cut;
		}
		add_weight(&weights, log->state_of_profile_row[sample->row], weight);
	}
	return weights;
}

struct span_walk thread_log_walk(const struct thread_log *log, const struct logged_thread *thread,
				 struct time_range window)
{
	// The last sample before the window may reach into it.
	size_t before = count_before(log, thread, window.start_ns);
	return (struct span_walk){
		.log = log,
		.next = thread->samples + (before ? before - 1 : 0),
		.end = thread->samples + thread->sample_count,
		.window = window,
	};
}
