// Follows context switches, and tells when each thread ran and when it did not.
//
// A recording of the whole machine is followed by CPU, so that all of a CPU's time
// goes to some thread. One of chosen processes is followed by thread, since the
// others that it mentions are seen to come but never to go.
#ifndef SYMFOLD_ANALYSIS_SCHEDULE_H
#define SYMFOLD_ANALYSIS_SCHEDULE_H

#include "analysis/system_scope.h"

#define SCHEDULE_KINDS (EVENT_BIT(EVENT_SWITCH) | EVENT_BIT(EVENT_WAKEUP))

// Threads are indexes in the process table.
struct run_on_cpu {
	struct time_range time;
	uint32_t thread;
	uint32_t cpu; // or NO_ID
	bool idle;
};

struct absence {
	struct time_range time;
	uint32_t thread;
	const char *reason; // NULL if it had not run since it or the trace began
	bool has_ready;
	int64_t ready_ns; // from then on it only lacked a CPU
};

// What kinds of event were met, which may be summed over traces.
struct schedule_evidence {
	bool switches, wakeups;
	bool lacks_arrivals; // threads were seen to leave their CPUs, but not to return
};

// Set `processes`, `context` and any of the hooks, and zero the rest.
struct schedule {
	struct process_table *processes;
	void *context;
	// The runs of one CPU come in time order.
	struct symfold_error *(*ran)(void *context, const struct run_on_cpu *run);
	struct symfold_error *(*left)(void *context, uint32_t thread, const struct event *event);
	// Never for the idle thread.
	struct symfold_error *(*resumed)(void *context, const struct absence *absence,
					 const struct event *event);

	VECTOR(struct scheduled_thread) threads;
	VECTOR(struct scheduled_cpu) cpus;
	uint32_t switching_cpus;
	bool saw_switch, saw_arrival, saw_wakeup;
};

void schedule_deinit(struct schedule *schedule);
// Takes events of SCHEDULE_KINDS and ignores the rest.
MUST_USE struct symfold_error *schedule_apply(struct schedule *schedule, const struct event *event);
// Ends the runs that are still open, and adds to `evidence`.
MUST_USE struct symfold_error *schedule_finish(struct schedule *schedule,
					       struct schedule_evidence *evidence);

#endif
