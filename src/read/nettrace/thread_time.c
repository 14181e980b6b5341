#include "read/nettrace/thread_time.h"

void thread_time_deinit(struct thread_time *clock)
{
	VECTOR_FOR_EACH(sample, &clock->held)
		vector_deinit(&sample->saved_addresses);
	vector_deinit(&clock->held);
	map_deinit(&clock->held_of_thread);
	vector_deinit(&clock->unsaved);
}

static inline struct symfold_error *release(struct thread_time *clock,
					    const struct held_sample *sample, int64_t end_ns)
{
	// One event is reused, which saves clearing it for every sample.
	struct event *event = &clock->event;
	event->kind = EVENT_SAMPLE;
	event->time_ns = sample->time_ns;
	event->pid = sample->pid;
	event->tid = sample->tid;
	event->cpu = NO_ID; // the trace has only the sampler's
	event->sample.weight = (uint64_t)MAX_OF(end_ns - sample->time_ns, 0);
	event->sample.unmanaged = sample->unmanaged;
	if (sample->saved)
		event->stack =
			(struct event_stack){.addresses = sample->saved_addresses.items,
					     .depth = (uint32_t)sample->saved_addresses.count,
					     .key = sample->saved_key};
	else
		event->stack = stack_store_get(clock->stacks, sample->stack);
	return clock->sink->consume(clock->sink, event);
}

struct symfold_error *thread_time_add(struct thread_time *clock, const struct queued_record *record,
				      uint32_t type, int64_t time_ns, bool unmanaged)
{
	clock->event.type = type;
	uint64_t thread = map_key(record->pid, record->tid);
	uint32_t index = map_find_id(&clock->held_of_thread, thread);
	if (index != NO_ID) {
		TRY(release(clock, &clock->held.items[index], time_ns));
	} else {
		index = (uint32_t)clock->held.count;
		TRY(vector_push(&clock->held, (struct held_sample){.pid = record->pid,
								   .tid = record->tid,
								   .saved = true}));
		TRY(map_set(&clock->held_of_thread, thread, index));
	}
	struct held_sample *sample = &clock->held.items[index];
	if (sample->saved)
		TRY(vector_push(&clock->unsaved, index));
	sample->saved = false;
	sample->time_ns = time_ns;
	sample->stack = record->stack;
	sample->unmanaged = unmanaged;
	return NULL;
}

struct symfold_error *thread_time_save_stacks(struct thread_time *clock)
{
	VECTOR_FOR_EACH(index, &clock->unsaved) {
		struct held_sample *sample = &clock->held.items[*index];
		struct event_stack stack = stack_store_get(clock->stacks, sample->stack);
		sample->saved_addresses.count = 0;
		TRY(vector_append(&sample->saved_addresses, stack.addresses, stack.depth));
		sample->saved_key = stack.key;
		sample->saved = true;
	}
	clock->unsaved.count = 0;
	return NULL;
}

static int compare_times(const void *a_pointer, const void *b_pointer)
{
	const struct held_sample *a = a_pointer, *b = b_pointer;
	return COMPARE(a->time_ns, b->time_ns)
		       ?: COMPARE(map_key(a->pid, a->tid), map_key(b->pid, b->tid));
}

struct symfold_error *thread_time_finish(struct thread_time *clock)
{
	vector_sort(&clock->held, compare_times);
	VECTOR_FOR_EACH(sample, &clock->held)
		TRY(release(clock, sample, sample->time_ns));
	return NULL;
}
