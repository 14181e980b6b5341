// The samples of a view, thread by thread and in time order, for lanes and the flame chart.
//
// Each sample stands for a span of time. If its weight is a time, that is its length. Any other
// sample, such as one of cycles, lasts for the usual time between two samples of one thread.
// The spans of one thread never overlap.
#ifndef SYMFOLD_QUERY_THREAD_LOG_H
#define SYMFOLD_QUERY_THREAD_LOG_H

#include "model/thread_state.h"
#include "model/time_range.h"
#include "query/view.h"

struct thread_weights {
	uint64_t total, running, waiting;
};

// One thread for the whole of its life, whatever it was called.
struct logged_thread {
	const struct profile_thread *names; // those that it got last
	struct thread_weights weights;	    // in the view
	bool has_own_tid;		    // no other of the log's threads has it
	int64_t first_ns;

	// Private.
	uint32_t *samples; // indexes in `profile.samples`, those that the view drops included
	size_t sample_count;
	uint64_t heaviest_sample;
};

// In place of the state of a sample that the view drops.
enum { SAMPLE_DROPPED = THREAD_STATE_COUNT };

struct thread_log {
	const struct view *view;
	// Those that the view has rows of. There are none if the samples have no times.
	VECTOR(struct logged_thread) threads;
	int64_t end_ns; // of the last span

	// Private.
	uint32_t *samples;
	uint8_t *state_of_profile_row;
	bool has_lengths;
	uint64_t usual_gap_ns;
};

// The log borrows the view, which must have one column.
MUST_USE struct symfold_error *thread_log_create(const struct view *view, struct thread_log **out);
void thread_log_destroy(struct thread_log *log);
DEFINE_SCOPED(thread_log_destroy, struct thread_log)

// The thread's weights under the times of `range`, which must lie within the view's own range.
struct thread_weights thread_log_weigh(const struct thread_log *log,
				       const struct logged_thread *thread,
				       const struct selection *range);

struct sample_span {
	struct time_range time; // cut to the window, and never empty
	uint32_t profile_row;
	enum thread_state state;
};

// A walk over the spans that one thread has in a window.
struct span_walk {
	const struct thread_log *log;
	const uint32_t *next, *end;
	struct time_range window;
};

struct span_walk thread_log_walk(const struct thread_log *log, const struct logged_thread *thread,
				 struct time_range window);

// A thread's samples lie among those of the others, in a pattern that the CPU cannot foresee.
static inline void thread_log_prefetch(const struct profile_sample *samples, const uint32_t *next,
				       const uint32_t *end)
{
	enum { DISTANCE = 48 };
	if (end - next > DISTANCE)
		__builtin_prefetch(&samples[next[DISTANCE]]);
}

// False after the last. It is inline because a walk may take a million steps.
static inline bool span_walk_next(struct span_walk *walk, struct sample_span *out)
{
	const struct thread_log *log = walk->log;
	const struct profile_sample *samples = log->view->profile->samples.items;
	while (walk->next < walk->end) {
		thread_log_prefetch(samples, walk->next, walk->end);
		const struct profile_sample *sample = &samples[*walk->next++];
		if (sample->time_ns >= walk->window.end_ns)
			return false;
		uint8_t state = log->state_of_profile_row[sample->row];
		uint64_t length_ns = log->has_lengths ? sample->weight : log->usual_gap_ns;
		if (walk->next < walk->end) {
			// A sampling clock jitters. A thread whose next sample is a little
			// late has not stopped meanwhile.
			uint64_t gap_ns =
				(uint64_t)samples[*walk->next].time_ns - (uint64_t)sample->time_ns;
			if (gap_ns < length_ns ||
			    (state != THREAD_WAITING && gap_ns - length_ns < length_ns / 2))
				length_ns = gap_ns;
		}
		uint64_t room_ns = (uint64_t)walk->window.end_ns - (uint64_t)sample->time_ns;
		*out = (struct sample_span){
			.time = {MAX_OF(sample->time_ns, walk->window.start_ns),
				 (int64_t)((uint64_t)sample->time_ns + MIN_OF(length_ns, room_ns))},
			.profile_row = sample->row,
			.state = state,
		};
		if (state != SAMPLE_DROPPED && out->time.start_ns < out->time.end_ns)
			return true;
	}
	return false;
}

#endif
