#include "analysis/thread_time_samples.h"

#include "model/time_range.h"

struct visited_thread {
	bool has_sample;
	int64_t last_ns;      // the last sample's time
	int64_t accounted_ns; // the first sample's time, plus all the weight that was given
	// What no sample had covered before the last one. That sample's weight may include it, so
	// only the next sample's time shows whether it was lost.
	struct time_range gap;
};

void thread_time_samples_deinit(struct thread_time_samples *samples)
{
	vector_deinit(&samples->threads);
}

static struct symfold_error *give_lost_time(struct thread_time_samples *samples, uint32_t index,
					    int64_t time_ns)
{
	struct visited_thread *thread = &samples->threads.items[index];
	int64_t lost_ns = MIN_OF(time_range_length(thread->gap), time_ns - thread->accounted_ns);
	if (lost_ns <= 0)
		return NULL;
	thread->accounted_ns += lost_ns;
	struct placed_sample sample = {.type = samples->setup->type,
				       .thread = index,
				       .stack = NO_ID,
				       .cpu = NO_ID,
				       .time_ns = thread->gap.start_ns,
				       .weight = (uint64_t)lost_ns};
	return collector_add_placed(samples->setup->collector, &sample);
}

struct symfold_error *thread_time_samples_add(struct thread_time_samples *samples,
					      const struct event *event)
{
	uint32_t index;
	TRY(process_table_thread(samples->setup->processes, event->pid, event->tid, &index));
	if (index >= samples->threads.count)
		TRY(vector_resize(&samples->threads, (size_t)index + 1));
	struct visited_thread *thread = &samples->threads.items[index];
	if (!thread->has_sample)
		*thread = (struct visited_thread){true, .accounted_ns = event->time_ns};
	TRY(give_lost_time(samples, index, event->time_ns));
	thread->last_ns = event->time_ns;
	thread->gap = (struct time_range){thread->accounted_ns, event->time_ns};
	thread->accounted_ns = time_range_from(thread->accounted_ns, event->sample.weight).end_ns;

	struct event sample = *event;
	sample.type = samples->setup->type;
	sample.sample.labels =
		samples->labels_of_state[event->sample.unmanaged ? THREAD_WAITING : THREAD_RUNNING];
	return event_emit(samples->setup->samples, &sample);
}

struct symfold_error *thread_time_samples_finish(struct thread_time_samples *samples)
{
	for (uint32_t index = 0; index < samples->threads.count; index++)
		TRY(give_lost_time(samples, index, samples->threads.items[index].last_ns));
	return NULL;
}
