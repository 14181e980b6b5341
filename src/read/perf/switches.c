#include "read/perf/switches.h"

enum half { HALF_NONE, HALF_IN, HALF_OUT };
// The `common_flags` of every tracepoint's payload; see trace_flag_type in Linux's trace_events.h.
enum { FLAGS_OFFSET = 2, IN_HARDIRQ = 0x08, IN_SOFTIRQ = 0x10, IN_NMI = 0x40 };

void perf_switches_deinit(struct perf_switches *switches)
{
	map_deinit(&switches->given);
	map_deinit(&switches->waking);
	map_deinit(&switches->tid_in_namespace);
}

// Each CPU has an idle thread, and all have tid 0.
static uint64_t thread_key(uint32_t tid, uint32_t cpu)
{
	return map_key(tid ? 0 : cpu, tid);
}

static struct symfold_error *note(struct perf_switches *switches, uint32_t tid, uint32_t cpu,
				  enum half half)
{
	return tid == NO_ID ? NULL : map_set(&switches->given, thread_key(tid, cpu), half);
}

static struct symfold_error *give_switch(struct perf_switches *switches, struct event *event,
					 struct event_sink *sink)
{
	struct switch_event *change = &event->context_switch;
	// Only a recording of the whole machine sees the idle thread leave.
	switches->whole_machine |= !change->old_tid;
	change->sees_every_thread = switches->whole_machine;
	TRY(note(switches, change->old_tid, event->cpu, HALF_OUT));
	TRY(note(switches, change->new_tid, event->cpu, HALF_IN));
	map_remove(&switches->waking, change->new_tid);
	event->kind = EVENT_SWITCH;
	return event_emit(sink, event);
}

static bool was_given(const struct perf_switches *switches, uint32_t tid, uint32_t cpu,
		      enum half half)
{
	return map_find_id(&switches->given, thread_key(tid, cpu)) == half;
}

struct symfold_error *perf_switches_take_record(struct perf_switches *switches,
						struct perf_record record, struct event *event,
						struct event_sink *sink)
{
	bool has_other = record.type == PERF_SWITCH_CPU_WIDE && record.body.size >= 8;
	uint32_t other_pid = has_other ? load_le32(record.body.data) : NO_ID;
	uint32_t other_tid = has_other ? load_le32(record.body.data + 4) : NO_ID;
	bool out = record.misc & PERF_MISC_SWITCH_OUT;
	bool preempted = out && record.misc & PERF_MISC_SWITCH_PREEMPTED;

	switches->whole_machine |= has_other;
	if (event->tid == NO_ID) {
		// A thread that has exited has no id, so only the other side can tell.
		if (!has_other || was_given(switches, other_tid, event->cpu, HALF_IN))
			return NULL;
	} else if (was_given(switches, event->tid, event->cpu, out ? HALF_OUT : HALF_IN)) {
		return note(switches, event->tid, event->cpu, HALF_NONE);
	}
	event->context_switch = (struct switch_event){
		.old_tid = out ? event->tid : other_tid,
		.old_pid = out ? event->pid : other_pid,
		.new_tid = out ? other_tid : event->tid,
		.new_pid = out ? other_pid : event->pid,
		.reason = preempted ? "preempted"
			  : out	    ? "blocked"
				    : "unknown",
		.still_runnable = preempted,
		// Only a recording of whole CPUs goes on until a thread's last switch.
		.may_have_exited = has_other && !preempted && switches->omits_exits,
	};
	TRY(give_switch(switches, event, sink));
	return note(switches, event->tid, event->cpu, HALF_NONE);
}

// NULL if the thread is still runnable.
static const char *state_name(char letter)
{
	static const struct {
		char letter;
		const char *name;
	} names[] = {{'S', "sleeping"}, {'D', "uninterruptible"}, {'T', "stopped"},
		     {'t', "traced"},	{'X', "exited"},	  {'x', "exited"},
		     {'Z', "exited"},	{'P', "parked"},	  {'I', "idle"},
		     {'R', NULL}};
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		if (names[i].letter == letter)
			return names[i].name;
	}
	return "blocked";
}

struct symfold_error *perf_switches_take_switch(struct perf_switches *switches, uint32_t old_tid,
						uint32_t new_tid, char state, struct event *event,
						struct event_sink *sink)
{
	// The payload has the host's ids. If the sample's differ, the recorder ran in a
	// pid namespace, and the new thread's id there is unknown.
	bool in_namespace = event->tid != NO_ID && event->tid != old_tid;
	if (in_namespace)
		TRY(map_set(&switches->tid_in_namespace, old_tid, event->tid));
	const char *reason = state_name(state);
	event->context_switch = (struct switch_event){
		.old_tid = in_namespace ? event->tid : old_tid,
		.old_pid = event->pid,
		.new_tid = in_namespace && new_tid ? NO_ID : new_tid,
		.new_pid = new_tid ? NO_ID : 0,
		.reason = reason ?: "preempted",
		.still_runnable = !reason,
		.may_have_exited = state == 'X' || state == 'x' || state == 'Z',
	};
	return give_switch(switches, event, sink);
}

struct symfold_error *perf_switches_take_wakeup(struct perf_switches *switches, uint32_t tid,
						bool is_waking, enum waker waker,
						struct event *event, struct event_sink *sink)
{
	if (switches->tid_in_namespace.entries.count)
		tid = map_find_id(&switches->tid_in_namespace, tid);
	if (tid == NO_ID)
		return NULL;
	if (is_waking) {
		TRY(map_set(&switches->waking, tid, 0));
	} else if (map_find(&switches->waking, tid)) {
		map_remove(&switches->waking, tid);
		return NULL;
	}
	event->kind = EVENT_WAKEUP;
	// sched_waking always fires in the waker. sched_wakeup may be left to the woken thread's
	// CPU.
	if (!is_waking && (waker == WAKER_INTERRUPT || !event->tid))
		waker = WAKER_INTERRUPT_OR_OTHER_CPU;
	event->wakeup = (struct wakeup_event){tid, waker};
	return event_emit(sink, event);
}

struct symfold_error *perf_switches_take_stack(struct event *event, struct event_sink *sink)
{
	event->kind = EVENT_WAIT_STACK;
	return event->tid != NO_ID && (event->stack.depth || event->stack.context)
		       ? event_emit(sink, event)
		       : NULL;
}

struct symfold_error *perf_give_wait(struct wait_event wait, struct event *event,
				     struct event_sink *sink)
{
	event->kind = EVENT_WAIT;
	event->time_ns -= (int64_t)MIN_OF(wait.length_ns, (uint64_t)event->time_ns);
	event->wait = wait;
	TRY(event_emit(sink, event));
	event->kind = EVENT_SAMPLE;
	event->sample = (struct sample_event){.weight = wait.length_ns, .is_total = wait.is_total};
	return event_emit(sink, event);
}

static struct switch_event arrival_of(const struct event *event)
{
	return (struct switch_event){.old_tid = NO_ID,
				     .old_pid = NO_ID,
				     .new_tid = event->tid,
				     .new_pid = event->pid,
				     .reason = "unknown"};
}

struct symfold_error *perf_switches_note_running(struct perf_switches *switches,
						 const struct event *sample,
						 struct event_sink *sink)
{
	if (switches->whole_machine || !sample->tid || sample->tid == NO_ID ||
	    map_find(&switches->given, thread_key(sample->tid, sample->cpu)))
		return NULL;
	struct event event = {.pid = sample->pid,
			      .tid = sample->tid,
			      .cpu = NO_ID,
			      .context_switch = arrival_of(sample)};
	TRY(give_switch(switches, &event, sink));
	return note(switches, event.tid, event.cpu, HALF_NONE);
}

struct symfold_error *perf_switches_infer(struct perf_switches *switches, bool departs,
					  const struct event *sample, struct event_sink *sink)
{
	struct event event = *sample;
	if (!was_given(switches, event.tid, event.cpu, HALF_IN)) {
		event.context_switch = arrival_of(&event);
		TRY(give_switch(switches, &event, sink));
	}
	event.context_switch = (struct switch_event){.old_tid = event.tid,
						     .old_pid = event.pid,
						     .new_tid = NO_ID,
						     .new_pid = NO_ID,
						     .reason = "unknown"};
	return departs ? give_switch(switches, &event, sink) : NULL;
}

static char state_letter(const struct perf_tracepoint *tracepoint, uint64_t state)
{
	for (unsigned bit = 0; bit < PERF_TASK_STATES; bit++) {
		if (state >> bit & 1 && tracepoint->state_letters[bit])
			return tracepoint->state_letters[bit];
	}
	return 'R';
}

struct symfold_error *perf_switches_take_tracepoint(struct perf_switches *switches,
						    const struct perf_tracepoint *tracepoint,
						    struct bytes payload, struct event *event,
						    struct event_sink *sink)
{
	uint64_t tid, new_tid, state;
	if (tracepoint->role == PERF_SCHED_SWITCH) {
		if (!perf_tracepoint_number(tracepoint, "prev_pid", payload, &tid) ||
		    !perf_tracepoint_number(tracepoint, "next_pid", payload, &new_tid) ||
		    !perf_tracepoint_number(tracepoint, "prev_state", payload, &state))
			return NULL;
		return perf_switches_take_switch(switches, (uint32_t)tid, (uint32_t)new_tid,
						 state_letter(tracepoint, state), event, sink);
	}
	if (tracepoint->role == PERF_TRACEPOINT_OTHER ||
	    !perf_tracepoint_number(tracepoint, "pid", payload, &tid))
		return NULL;
	bool in_interrupt = payload.size > FLAGS_OFFSET &&
			    payload.data[FLAGS_OFFSET] & (IN_HARDIRQ | IN_SOFTIRQ | IN_NMI);
	return perf_switches_take_wakeup(
		switches, (uint32_t)tid, tracepoint->role == PERF_SCHED_WAKING,
		in_interrupt ? WAKER_INTERRUPT : WAKER_THREAD, event, sink);
}
