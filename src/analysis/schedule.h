// Follows context switches, and tells when each thread ran and when it did not.
//
// A recording of the whole machine is followed by CPU. A run lies between two
// switches of one CPU, of which the first brings in the thread that the second takes
// off. Where they name different threads, some switches are missing, and the time
// between belongs to no thread. A recording of chosen processes is followed by thread,
// since the others that it mentions are seen to come but never to go.
//
// The runs and absences of one thread never overlap, whatever the trace says.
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
	bool was_preempted, has_ready;
	int64_t ready_ns; // from then on it only lacked a CPU
	// The switch that brought the thread back; NULL if the trace ended first.
	const struct event *arrival;
};

// What kinds of event were met, which may be summed over traces.
struct schedule_evidence {
	bool switches, wakeups;
	bool lacks_arrivals; // threads were seen to leave their CPUs, but not to return
	uint64_t unpaired;   // switches that took off another thread than the last brought in
};

// Set `processes`, `context` and any of the hooks, and zero the rest.
struct schedule {
	struct process_table *processes;
	void *context;
	// The runs of one CPU come in time order.
	struct symfold_error *(*ran)(void *context, const struct run_on_cpu *run);
	struct symfold_error *(*left)(void *context, uint32_t thread, const struct event *event);
	// Never for the idle thread.
	struct symfold_error *(*waited)(void *context, const struct absence *absence);
	// For a thread that is off the CPU, only its first wake-up. Others come while it still
	// runs.
	struct symfold_error *(*readied)(void *context, uint32_t thread, const struct event *event);

	VECTOR(struct scheduled_thread) threads;
	VECTOR(struct scheduled_cpu) cpus;
	bool follows_cpus;
	uint32_t switching_cpus; // after schedule_finish(), if it follows CPUs
	uint64_t unpaired;
	bool saw_switch, saw_arrival, saw_wakeup;
};

void schedule_deinit(struct schedule *schedule);
// Takes events of SCHEDULE_KINDS and ignores the rest.
MUST_USE struct symfold_error *schedule_apply(struct schedule *schedule, const struct event *event);
// Ends the runs and the absences that are still open, and adds to `evidence`.
MUST_USE struct symfold_error *schedule_finish(struct schedule *schedule,
					       struct schedule_evidence *evidence);

#endif
