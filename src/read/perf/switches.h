// Context switches and wake-ups. One switch can be recorded three times: as a
// sched_switch sample, and as a SWITCH record for each of its two threads. The
// sample comes first and says most, so later mentions are dropped.
#ifndef SYMFOLD_READ_PERF_SWITCHES_H
#define SYMFOLD_READ_PERF_SWITCHES_H

#include "model/event.h"
#include "read/perf/record.h"
#include "read/perf/tracepoint.h"

#define PERF_SCHEDULING_KINDS                                                                      \
	(EVENT_BIT(EVENT_SWITCH) | EVENT_BIT(EVENT_WAKEUP) | EVENT_BIT(EVENT_WAIT_STACK))

// Zeroed, it is ready.
struct perf_switches {
	bool whole_machine; // set it if that is known; the switches may show it too
	bool omits_exits;   // the trace does not say when a thread exits
	// For each thread, the half of a switch that was given and may be mentioned again.
	struct map given;
	// Threads whose sched_waking was given, and whose sched_wakeup may follow.
	struct map waking;
	// Tracepoints have the host's ids. This gives those in the recorder's pid namespace.
	struct map tid_in_namespace;
};

void perf_switches_deinit(struct perf_switches *switches);
// `event` has the time, thread and stack already.
MUST_USE struct symfold_error *perf_switches_take_record(struct perf_switches *switches,
							 struct perf_record record,
							 struct event *event,
							 struct event_sink *sink);
// A sched_switch, in which `state` is the old thread's letter, and a sched_waking or sched_wakeup,
// whose `waker` says in which context the tracepoint fired.
MUST_USE struct symfold_error *perf_switches_take_switch(struct perf_switches *switches,
							 uint32_t old_tid, uint32_t new_tid,
							 char state, struct event *event,
							 struct event_sink *sink);
MUST_USE struct symfold_error *perf_switches_take_wakeup(struct perf_switches *switches,
							 uint32_t tid, bool is_waking,
							 enum waker waker, struct event *event,
							 struct event_sink *sink);
// A sample that was taken as its thread left the CPU, but that says no more than where.
MUST_USE struct symfold_error *perf_switches_take_stack(struct event *event,
							struct event_sink *sink);
// Gives a sample of `perf record --off-cpu` as a wait and as a sample. perf dates it by the wait's
// end, so this moves `event` to the start.
MUST_USE struct symfold_error *perf_give_wait(struct wait_event wait, struct event *event,
					      struct event_sink *sink);
// Takes each sample of a recording with SWITCH records. A thread that has had none yet has been
// running since the start, and may never switch at all.
MUST_USE struct symfold_error *perf_switches_note_running(struct perf_switches *switches,
							  const struct event *sample,
							  struct event_sink *sink);
// For recordings in which a thread's next sample is the only sign of its return to the CPU.
MUST_USE struct symfold_error *perf_switches_infer(struct perf_switches *switches, bool departs,
						   const struct event *sample,
						   struct event_sink *sink);
// A sched_switch, a sched_waking or a sched_wakeup, or else nothing.
MUST_USE struct symfold_error *
perf_switches_take_tracepoint(struct perf_switches *switches,
			      const struct perf_tracepoint *tracepoint, struct bytes payload,
			      struct event *event, struct event_sink *sink);

#endif
