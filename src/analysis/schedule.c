#include "analysis/schedule.h"

#include "base/limits.h"

struct scheduled_thread {
	enum { UNSEEN, ON_CPU, OFF_CPU } state;
	int64_t since_ns;
	uint32_t cpu;
	bool recorded; // it is one whose every departure is in the trace
	const char *reason;
	bool has_ready;
	int64_t ready_ns;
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
	if (!schedule->ran || thread == NO_ID || time.end_ns <= time.start_ns)
		return NULL;
	struct run_on_cpu run = {time, thread, cpu, !lifetime(schedule, thread)->tid};
	return schedule->ran(schedule->context, &run);
}

// Before a CPU's first switch, it ran the thread that this switch takes off.
static struct symfold_error *switch_cpu(struct schedule *schedule, const struct event *event,
					uint32_t old, uint32_t new)
{
	if (event->cpu >= schedule->cpus.count)
		TRY(vector_resize(&schedule->cpus, event->cpu + 1));
	struct scheduled_cpu *cpu = &schedule->cpus.items[event->cpu];
	uint32_t thread = cpu->has_switched ? cpu->thread : NO_ID;
	// perf may tell a thread's process only as it leaves.
	if (thread == NO_ID ||
	    (old != NO_ID && lifetime(schedule, thread)->tid == lifetime(schedule, old)->tid))
		thread = old;
	struct time_range time = {cpu->since_ns, MAX_OF(cpu->since_ns, event->time_ns)};
	schedule->switching_cpus += !cpu->has_switched;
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
		.has_ready = event->context_switch.still_runnable,
		.ready_ns = event->time_ns,
	};
	return schedule->left ? schedule->left(schedule->context, thread, event) : NULL;
}

static struct symfold_error *arrive(struct schedule *schedule, const struct event *event,
				    uint32_t thread, bool by_cpu)
{
	struct scheduled_thread *known = &schedule->threads.items[thread];
	// Only a recorded thread reports its own arrival.
	known->recorded |= by_cpu || event->context_switch.old_tid == NO_ID ||
			   lifetime(schedule, thread)->start_ns;
	struct absence absence = {{state_start(schedule, thread), event->time_ns},
				  thread,
				  known->reason,
				  known->has_ready,
				  known->ready_ns};
	bool was_absent =
		known->recorded && known->state != ON_CPU && time_range_length(absence.time) > 0;
	*known = (struct scheduled_thread){
		.state = ON_CPU,
		.since_ns = MAX_OF(absence.time.start_ns, event->time_ns),
		.cpu = event->cpu,
		.recorded = known->recorded,
	};
	return was_absent && schedule->resumed
		       ? schedule->resumed(schedule->context, &absence, event)
		       : NULL;
}

static struct symfold_error *apply_switch(struct schedule *schedule, const struct event *event)
{
	const struct switch_event *change = &event->context_switch;
	bool by_cpu = schedule->processes->trace->whole_machine && event->cpu < LIMIT_CPU_COUNT;
	uint32_t old, new;
	TRY(find_thread(schedule, change->old_pid, change->old_tid, &old));
	TRY(find_thread(schedule, change->new_pid, change->new_tid, &new));
	schedule->saw_switch = true;
	schedule->saw_arrival |= by_cpu || old == NO_ID;
	if (by_cpu)
		TRY(switch_cpu(schedule, event, old, new));
	if (old != NO_ID)
		TRY(leave(schedule, event, old, by_cpu));
	return new != NO_ID && change->new_tid ? arrive(schedule, event, new, by_cpu) : NULL;
}

static struct symfold_error *apply_wakeup(struct schedule *schedule, const struct event *event)
{
	schedule->saw_wakeup = true;
	uint32_t thread = map_find_id(&schedule->processes->current_thread,
				      map_key(NO_ID, event->wakeup.woken_tid));
	if (thread == NO_ID)
		return NULL;
	TRY(cover_threads(schedule));
	struct scheduled_thread *known = &schedule->threads.items[thread];
	if (known->state != ON_CPU && !known->has_ready) {
		known->has_ready = true;
		known->ready_ns = event->time_ns;
	}
	return NULL;
}

struct symfold_error *schedule_apply(struct schedule *schedule, const struct event *event)
{
	if (event->kind == EVENT_SWITCH)
		return apply_switch(schedule, event);
	return event->kind == EVENT_WAKEUP ? apply_wakeup(schedule, event) : NULL;
}

struct symfold_error *schedule_finish(struct schedule *schedule, struct schedule_evidence *evidence)
{
	int64_t end_ns = schedule->processes->trace->duration_ns;
	evidence->switches |= schedule->saw_switch;
	evidence->wakeups |= schedule->saw_wakeup;
	evidence->lacks_arrivals |= schedule->saw_switch && !schedule->saw_arrival;
	for (uint32_t i = 0; i < schedule->cpus.count; i++) {
		const struct scheduled_cpu *cpu = &schedule->cpus.items[i];
		if (cpu->has_switched)
			TRY(give_run(schedule, cpu->thread, i,
				     (struct time_range){cpu->since_ns, end_ns}));
	}
	// Linux stops recording a thread just before its last switch.
	for (uint32_t i = 0; !schedule->switching_cpus && i < schedule->threads.count; i++) {
		const struct scheduled_thread *known = &schedule->threads.items[i];
		struct time_range time = {known->since_ns,
					  MIN_OF(end_ns, lifetime(schedule, i)->end_ns)};
		bool end_is_known = lifetime(schedule, i)->end_ns < INT64_MAX ||
				    !schedule->processes->trace->omits_exits;
		if (known->state == ON_CPU && known->recorded && end_is_known)
			TRY(give_run(schedule, i, known->cpu, time));
	}
	return NULL;
}
