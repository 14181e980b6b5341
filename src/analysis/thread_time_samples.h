// Wall time from a sampler that visits every thread whether it runs or waits, as .NET's does.
// Its samples pass on with a state, and the time of those that were lost has no stack.
#ifndef SYMFOLD_ANALYSIS_THREAD_TIME_SAMPLES_H
#define SYMFOLD_ANALYSIS_THREAD_TIME_SAMPLES_H

#include "analysis/derived.h"
#include "model/thread_state.h"

// Set the first two and zero the rest.
struct thread_time_samples {
	const struct derivation_setup *setup;
	const uint32_t *labels_of_state;

	VECTOR(struct visited_thread) threads;
};

void thread_time_samples_deinit(struct thread_time_samples *samples);
MUST_USE struct symfold_error *thread_time_samples_add(struct thread_time_samples *samples,
						       const struct event *event);
MUST_USE struct symfold_error *thread_time_samples_finish(struct thread_time_samples *samples);

#endif
