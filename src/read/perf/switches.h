// Context switches and wake-ups. One switch can be recorded three times: as a
// sched_switch sample, and as a SWITCH record for each of its two threads. The
// sample comes first and says most, so later mentions are dropped.
#ifndef SYMFOLD_READ_PERF_SWITCHES_H
#define SYMFOLD_READ_PERF_SWITCHES_H

#include "model/event.h"
#include "read/perf/record.h"
#include "read/perf/tracepoint.h"

// Zeroed, it is ready.
struct perf_switches {
	// For each thread, the half of a switch that was given and may be mentioned again.
	struct map given;
	// Threads whose sched_waking was given, and whose sched_wakeup may follow.
	struct map waking;
};

void perf_switches_deinit(struct perf_switches *switches);
// `event` has the time, thread and stack already.
MUST_USE struct symfold_error *perf_switches_take_record(struct perf_switches *switches,
							 struct perf_record record,
							 struct event *event,
							 struct event_sink *sink);
// A sched_switch, in which `state` is the old thread's letter, and a sched_waking or sched_wakeup.
MUST_USE struct symfold_error *perf_switches_take_switch(struct perf_switches *switches,
							 uint32_t old_tid, uint32_t new_tid,
							 char state, struct event *event,
							 struct event_sink *sink);
MUST_USE struct symfold_error *perf_switches_take_wakeup(struct perf_switches *switches,
							 uint32_t tid, bool is_waking,
							 struct event *event,
							 struct event_sink *sink);
// Any of those three, or else nothing.
MUST_USE struct symfold_error *
perf_switches_take_tracepoint(struct perf_switches *switches,
			      const struct perf_tracepoint *tracepoint, struct bytes payload,
			      struct event *event, struct event_sink *sink);

#endif
