#include "analysis/schedule.h"

#include "base/limits.h"

struct scheduled_thread {
	enum { UNSEEN, ON_CPU, OFF_CPU } state;
	int64_t since_ns;
	uint32_t cpu;
	bool recorded; // it is one whose every departure is in the trace
	const char *reason;
	bool may_have_exited, was_preempted, has_ready;
	int64_t ready_ns;
	struct time_range accounted; // the latest run or absence that was given
};

struct scheduled_cpu {
	bool has_switched;
	uint32_t thread; // NO_ID if unknown
	int64_t since_ns;
};

void schedule_deinit(struct schedule *schedule)
{
	vector_deinit(&schedule->threads);
	vector_deinit(&schedule->cpus);
}

static const struct thread *lifetime(const struct schedule *schedule, uint32_t thread)
{
	return &schedule->processes->threads.items[thread];
}

static const struct process *process_of(const struct schedule *schedule, uint32_t thread)
{
	return &schedule->processes->processes.items[lifetime(schedule, thread)->process];
}

// A trace that was cut down to some processes still mentions the threads that they gave
// way to, the idle one included. It lacks the switches among those, so even two of their
// switches that pair up may have others between them.
static bool is_seen_in_part(const struct schedule *schedule, uint32_t thread)
{
	if (!schedule->unpaired && !schedule->processes->trace->omits_switches)
		return false;
	const struct thread *known = lifetime(schedule, thread);
	return !known->tid || (!known->name && process_of(schedule, thread)->pid == NO_ID);
}

static struct symfold_error *cover_threads(struct schedule *schedule)
{
	size_t count = schedule->processes->threads.count;
	return UNLIKELY(schedule->threads.count < count) ? vector_resize(&schedule->threads, count)
							 : NULL;
}

static struct symfold_error *find_thread(struct schedule *schedule, uint32_t pid, uint32_t tid,
					 uint32_t *out)
{
	*out = NO_ID;
	if (tid != NO_ID)
		TRY(process_table_thread(schedule->processes, tid ? pid : 0, tid, out));
	return cover_threads(schedule);
}

static struct symfold_error *give_run(struct schedule *schedule, uint32_t thread, uint32_t cpu,
				      struct time_range time)
{
	if (thread == NO_ID)
		return NULL;
	bool idle = !lifetime(schedule, thread)->tid;
	struct time_range *accounted = &schedule->threads.items[thread].accounted;
	if (!idle) {
		if (is_seen_in_part(schedule, thread))
			return NULL;
		// A thread that was elsewhere meanwhile left this CPU unseen. A lesser
		// overlap is only the difference between two CPUs' clocks.
		if (time.start_ns < accounted->start_ns)
			return NULL;
		time.start_ns = MAX_OF(time.start_ns, accounted->end_ns);
	}
	if (time.end_ns <= time.start_ns)
		return NULL;
	*accounted = time;
	struct run_on_cpu run = {time, thread, cpu, idle};
	return schedule->ran ? schedule->ran(schedule->context, &run) : NULL;
}

// The thread that a CPU ran until a switch took `old` off it; NO_ID if that is unknown.
static uint32_t pair_up(struct schedule *schedule, const struct scheduled_cpu *cpu, uint32_t old)
{
	if (old == NO_ID)
		return cpu->has_switched ? cpu->thread : NO_ID;
	if (!cpu->has_switched)
		return is_seen_in_part(schedule, old) ? NO_ID : old;
	// perf may tell a thread's process only as it leaves, so lifetimes may differ.
	if (cpu->thread == NO_ID ||
	    lifetime(schedule, cpu->thread)->tid == lifetime(schedule, old)->tid)
		return old;
	schedule->unpaired++;
	return NO_ID;
}

static struct symfold_error *switch_cpu(struct schedule *schedule, const struct event *event,
					uint32_t old, uint32_t new)
{
	if (event->cpu >= schedule->cpus.count)
		TRY(vector_resize(&schedule->cpus, event->cpu + 1));
	struct scheduled_cpu *cpu = &schedule->cpus.items[event->cpu];
	uint32_t thread = schedule->follows_cpus ? pair_up(schedule, cpu, old) : NO_ID;
	struct time_range time = {cpu->since_ns, MAX_OF(cpu->since_ns, event->time_ns)};
	*cpu = (struct scheduled_cpu){true, new, time.end_ns};
	return give_run(schedule, thread, event->cpu, time);
}

static int64_t state_start(const struct schedule *schedule, uint32_t thread)
{
	const struct scheduled_thread *known = &schedule->threads.items[thread];
	return known->state == UNSEEN ? lifetime(schedule, thread)->start_ns : known->since_ns;
}

static struct symfold_error *leave(struct schedule *schedule, const struct event *event,
				   uint32_t thread, bool by_cpu)
{
	struct scheduled_thread *known = &schedule->threads.items[thread];
	struct time_range time = {state_start(schedule, thread), event->time_ns};
	if (!by_cpu && known->state != OFF_CPU && lifetime(schedule, thread)->tid)
		TRY(give_run(schedule, thread, event->cpu, time));
	*known = (struct scheduled_thread){
		.state = OFF_CPU,
		.since_ns = MAX_OF(time.start_ns, time.end_ns),
		.recorded = true,
		.reason = event->context_switch.reason,
		.may_have_exited = event->context_switch.may_have_exited,
		.was_preempted = event->context_switch.still_runnable,
		.has_ready = event->context_switch.still_runnable,
		.ready_ns = event->time_ns,
		.accounted = known->accounted,
	};
	return schedule->left ? schedule->left(schedule->context, thread, event) : NULL;
}

static struct symfold_error *give_absence(struct schedule *schedule, uint32_t thread,
					  int64_t end_ns, const struct event *arrival)
{
	struct scheduled_thread *known = &schedule->threads.items[thread];
	struct absence absence = {
		.time = {MAX_OF(state_start(schedule, thread), known->accounted.end_ns), end_ns},
		.thread = thread,
		.reason = known->reason,
		.was_preempted = known->was_preempted,
		.has_ready = known->has_ready,
		.ready_ns = known->ready_ns,
		.arrival = arrival,
	};
	if (!known->recorded || known->state == ON_CPU || time_range_length(absence.time) <= 0 ||
	    is_seen_in_part(schedule, thread))
		return NULL;
	known->accounted = absence.time;
	return schedule->waited ? schedule->waited(schedule->context, &absence) : NULL;
}

static struct symfold_error *arrive(struct schedule *schedule, const struct event *event,
				    uint32_t thread, bool by_cpu)
{
	struct scheduled_thread *known = &schedule->threads.items[thread];
	// Only a recorded thread reports its own arrival.
	known->recorded |= by_cpu || event->context_switch.old_tid == NO_ID ||
			   lifetime(schedule, thread)->start_ns;
	TRY(give_absence(schedule, thread, event->time_ns, event));
	*known = (struct scheduled_thread){
		.state = ON_CPU,
		.since_ns = MAX_OF(state_start(schedule, thread), event->time_ns),
		.cpu = event->cpu,
		.recorded = known->recorded,
		.accounted = known->accounted,
	};
	return NULL;
}

// For a switch that also tells how long its thread stayed away. A recorder of those leaves out a
// wait that began before it or outlasted it, so the thread is known to have run only between two of
// its waits.
static struct symfold_error *leave_and_return(struct schedule *schedule, const struct event *event,
					      uint32_t thread)
{
	struct scheduled_thread *known = &schedule->threads.items[thread];
	struct event arrival = *event;
	arrival.time_ns += event->context_switch.away_ns;
	schedule->saw_arrival = true;
	if (known->state == UNSEEN)
		known->state = OFF_CPU;
	TRY(leave(schedule, event, thread, false));
	TRY(arrive(schedule, &arrival, thread, false));
	known->recorded = false;
	return NULL;
}

static struct symfold_error *apply_switch(struct schedule *schedule, const struct event *event)
{
	const struct switch_event *change = &event->context_switch;
	bool has_cpu = event->cpu < LIMIT_CPU_COUNT;
	schedule->follows_cpus |= change->sees_every_thread && has_cpu;
	bool by_cpu = schedule->follows_cpus && has_cpu;
	uint32_t old, new;
	TRY(find_thread(schedule, change->old_pid, change->old_tid, &old));
	TRY(find_thread(schedule, change->new_pid, change->new_tid, &new));
	schedule->saw_switch = true;
	if (change->away_ns)
		return old != NO_ID ? leave_and_return(schedule, event, old) : NULL;
	schedule->saw_arrival |= by_cpu || old == NO_ID;
	if (has_cpu)
		TRY(switch_cpu(schedule, event, old, new));
	if (old != NO_ID)
		TRY(leave(schedule, event, old, by_cpu));
	return new != NO_ID && change->new_tid ? arrive(schedule, event, new, by_cpu) : NULL;
}

static uint32_t latest_lifetime(const struct schedule *schedule, uint32_t tid)
{
	return map_find_id(&schedule->processes->current_thread, map_key(NO_ID, tid));
}

static struct symfold_error *apply_wakeup(struct schedule *schedule, const struct event *event)
{
	schedule->saw_wakeup = true;
	uint32_t thread = latest_lifetime(schedule, event->wakeup.woken_tid);
	if (thread == NO_ID)
		return NULL;
	TRY(cover_threads(schedule));
	struct scheduled_thread *known = &schedule->threads.items[thread];
	if (known->has_ready)
		return NULL;
	if (known->state != ON_CPU) {
		known->has_ready = true;
		known->ready_ns = event->time_ns;
	}
	return schedule->readied ? schedule->readied(schedule->context, thread, event) : NULL;
}

struct symfold_error *schedule_apply(struct schedule *schedule, const struct event *event)
{
	if (event->kind == EVENT_SWITCH)
		return apply_switch(schedule, event);
	return event->kind == EVENT_WAKEUP ? apply_wakeup(schedule, event) : NULL;
}

static struct symfold_error *finish_runs(struct schedule *schedule)
{
	const struct trace *trace = schedule->processes->trace;
	for (uint32_t i = 0; schedule->follows_cpus && i < schedule->cpus.count; i++) {
		const struct scheduled_cpu *cpu = &schedule->cpus.items[i];
		schedule->switching_cpus += cpu->has_switched;
		if (cpu->has_switched && cpu->thread != NO_ID &&
		    !is_seen_in_part(schedule, cpu->thread))
			TRY(give_run(schedule, cpu->thread, i,
				     (struct time_range){cpu->since_ns, trace->duration_ns}));
	}
	// Linux stops recording a thread just before its last switch.
	for (uint32_t i = 0; !schedule->follows_cpus && i < schedule->threads.count; i++) {
		const struct scheduled_thread *known = &schedule->threads.items[i];
		int64_t exit_ns = lifetime(schedule, i)->end_ns;
		struct time_range time = {known->since_ns, MIN_OF(trace->duration_ns, exit_ns)};
		bool end_is_known = exit_ns < INT64_MAX || !trace->omits_exits;
		if (known->state == ON_CPU && known->recorded && end_is_known)
			TRY(give_run(schedule, i, known->cpu, time));
	}
	return NULL;
}

static bool is_still_waiting(const struct schedule *schedule, uint32_t thread)
{
	const struct scheduled_thread *known = &schedule->threads.items[thread];
	const struct thread *life = lifetime(schedule, thread);
	return known->state == OFF_CPU && !known->may_have_exited && life->tid &&
	       life->end_ns == INT64_MAX && latest_lifetime(schedule, life->tid) == thread;
}

struct symfold_error *schedule_finish(struct schedule *schedule, struct schedule_evidence *evidence)
{
	evidence->switches |= schedule->saw_switch;
	evidence->wakeups |= schedule->saw_wakeup;
	evidence->lacks_arrivals |= schedule->saw_switch && !schedule->saw_arrival;
	evidence->unpaired += schedule->unpaired;
	TRY(finish_runs(schedule));
	for (uint32_t i = 0; schedule->saw_arrival && i < schedule->threads.count; i++) {
		if (is_still_waiting(schedule, i))
			TRY(give_absence(schedule, i, schedule->processes->trace->duration_ns,
					 NULL));
	}
	return NULL;
}
