#include "analysis/waits.h"

enum { NOTED_PERCENT = 1 };

// Where a thread left its CPU.
struct departure {
	bool is_open;	   // the thread has not returned yet
	bool is_announced; // its stack came ahead of its switch
	bool has_stack;
	uint32_t cpu, stack;
};

static bool is_recorded(const struct event_stack *stack)
{
	return stack->depth || stack->context;
}

static struct symfold_error *find_departure(struct waits *waits, uint32_t thread,
					    struct departure **out)
{
	if (thread >= waits->departures.count)
		TRY(vector_resize(&waits->departures, (size_t)thread + 1));
	*out = &waits->departures.items[thread];
	return NULL;
}

static struct symfold_error *keep_stack(struct waits *waits, uint32_t thread,
					const struct event *event, struct departure *departure)
{
	departure->has_stack = is_recorded(&event->stack);
	return derivation_place_stack(&waits->setup, thread, event, &departure->stack);
}

static struct symfold_error *take_announced_stack(struct waits *waits, const struct event *event)
{
	uint32_t thread;
	struct departure *departure;
	TRY(process_table_thread(waits->setup.processes, event->pid, event->tid, &thread));
	TRY(find_departure(waits, thread, &departure));
	departure->is_announced = true;
	return keep_stack(waits, thread, event, departure);
}

static struct symfold_error *take_departure(void *context, uint32_t thread,
					    const struct event *event)
{
	struct waits *waits = context;
	waits->stacks_come_on_return = event->context_switch.stack_is_new_threads;
	if (waits->stacks_come_on_return || !waits->setup.processes->threads.items[thread].tid)
		return NULL;
	struct departure *departure;
	TRY(find_departure(waits, thread, &departure));
	if (is_recorded(&event->stack) || !departure->is_announced)
		TRY(keep_stack(waits, thread, event, departure));
	departure->is_open = true;
	departure->is_announced = false;
	departure->cpu = event->cpu;
	return NULL;
}

static struct symfold_error *give(struct waits *waits, struct thread_wait *wait, bool has_stack)
{
	uint64_t length_ns = wait->lacks_departure ? 0 : wait->sample.weight;
	waits->total_ns = saturating_add(waits->total_ns, length_ns);
	waits->stackless_ns = saturating_add(waits->stackless_ns, has_stack ? 0 : length_ns);
	wait->sample.type = waits->setup.type;
	return waits->take(waits, wait);
}

// `event` has the wait's stack.
static struct symfold_error *give_at(struct waits *waits, struct thread_wait *wait,
				     const struct event *event)
{
	wait->sample.cpu = event->cpu;
	TRY(derivation_place_stack(&waits->setup, wait->sample.thread, event, &wait->sample.stack));
	return give(waits, wait, is_recorded(&event->stack));
}

static struct symfold_error *take_absence(void *context, const struct absence *absence)
{
	struct waits *waits = context;
	struct thread_wait wait = {
		.sample = {.thread = absence->thread,
			   .stack = NO_ID,
			   .cpu = NO_ID,
			   .time_ns = absence->time.start_ns,
			   .weight = (uint64_t)time_range_length(absence->time)},
		.absence = absence,
	};
	if (absence->arrival && absence->arrival->context_switch.stack_is_new_threads)
		return give_at(waits, &wait, absence->arrival);
	if (waits->stacks_come_on_return) {
		waits->unfinished_stackless_ns =
			saturating_add(waits->unfinished_stackless_ns, wait.sample.weight);
		return give(waits, &wait, false);
	}
	struct departure *departure;
	TRY(find_departure(waits, absence->thread, &departure));
	wait.lacks_departure = !departure->is_open;
	if (departure->is_open) {
		departure->is_open = departure->is_announced = false;
		wait.sample.stack = departure->stack;
		wait.sample.cpu = departure->cpu;
	}
	return give(waits, &wait, departure->has_stack);
}

static struct symfold_error *take_measured(struct waits *waits, const struct event *event)
{
	struct thread_wait wait = {
		.sample = {.time_ns = event->time_ns,
			   .weight = event->wait.length_ns,
			   .is_total = event->wait.is_total},
		.measured = &event->wait,
	};
	TRY(process_table_thread(waits->setup.processes, event->pid, event->tid,
				 &wait.sample.thread));
	return give_at(waits, &wait, event);
}

void waits_init(struct waits *waits, const struct derivation_setup *setup,
		struct symfold_error *(*take)(struct waits *waits, const struct thread_wait *wait))
{
	*waits = (struct waits){
		.setup = *setup,
		.schedule = {.processes = setup->processes,
			     .context = waits,
			     .left = take_departure,
			     .waited = take_absence},
		.take = take,
	};
}

void waits_deinit(struct waits *waits)
{
	vector_deinit(&waits->departures);
	schedule_deinit(&waits->schedule);
}

struct symfold_error *waits_apply(struct waits *waits, const struct event *event)
{
	if ((event->kind == EVENT_WAIT) != waits->setup.trace->measures_waits)
		return NULL;
	if (event->kind == EVENT_WAIT)
		return take_measured(waits, event);
	if (event->kind == EVENT_WAIT_STACK)
		return take_announced_stack(waits, event);
	return schedule_apply(&waits->schedule, event);
}

struct symfold_error *waits_finish(struct waits *waits)
{
	return schedule_finish(&waits->schedule, &waits->evidence);
}

static const char *advise_on_stacks(const struct waits *waits)
{
	if (waits->setup.trace->measures_waits)
		return "The recorder could not read those stacks. " SWITCHES_ADVICE;
	if (waits->stackless_ns == waits->total_ns)
		return "Its context switches have no stacks. " SWITCHES_ADVICE;
	if (!waits->stacks_come_on_return)
		return "perf's -F and -c also thin out the switches that have stacks, so give the rate to one event, as in `-e cpu-clock/freq=499/`.";
	if (waits->unfinished_stackless_ns > waits->stackless_ns / 2)
		return "Windows records a wait's stack only as it ends, so record until it does, or end the process first.";
	return "Record with `-stackwalk CSwitch`, and let the recording end normally, which defines its stack keys.";
}

void waits_warn(const struct waits *waits)
{
	const struct trace *trace = waits->setup.trace;
	double stackless_percent =
		100 * (double)waits->stackless_ns / (double)MAX_OF(waits->total_ns, 1);
	if (waits->evidence.lacks_arrivals &&
	    collector_type_samples(waits->setup.collector, waits->setup.type))
		monitor_warn(trace->monitor, "%s: most waits are missing. " ARRIVALS_ADVICE,
			     trace->name);
	else if (stackless_percent > NOTED_PERCENT)
		monitor_warn(trace->monitor,
			     "%s: %.1f%% of its time off the CPU is " NO_STACK_FRAME_NAME ". %s",
			     trace->name, stackless_percent, advise_on_stacks(waits));
}
