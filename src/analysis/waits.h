// Each wait of each thread with the stack at which it waited: what `off-cpu`, `wall` and
// `woken-by` have in common.
//
// A wait lasts from leaving the CPU until running again. Linux records its stack as the thread
// leaves, and Windows as it returns. Where the recorder measured the waits itself, those are
// taken in place of any switches, which would tell of the same time.
#ifndef SYMFOLD_ANALYSIS_WAITS_H
#define SYMFOLD_ANALYSIS_WAITS_H

#include "analysis/derived.h"
#include "analysis/schedule.h"

#define WAITS_KINDS (EVENT_BIT(EVENT_SWITCH) | EVENT_BIT(EVENT_WAIT_STACK) | EVENT_BIT(EVENT_WAIT))

struct thread_wait {
	struct placed_sample sample; // it has no labels
	// One of these two is set.
	const struct absence *absence;
	const struct wait_event *measured;
	// It is a thread's first on Linux, so the trace has neither its start nor its stack.
	bool lacks_departure;
};

// Start it with waits_init(). The owner may then set `schedule.ran` and `schedule.readied`, whose
// context is this struct.
struct waits {
	struct derivation_setup setup;
	struct schedule schedule;
	struct symfold_error *(*take)(struct waits *waits, const struct thread_wait *wait);

	// Private.
	VECTOR(struct departure) departures; // by thread
	bool stacks_come_on_return;
	uint64_t total_ns, stackless_ns, unfinished_stackless_ns;
	struct schedule_evidence evidence;
};

void waits_init(struct waits *waits, const struct derivation_setup *setup,
		struct symfold_error *(*take)(struct waits *waits, const struct thread_wait *wait));
void waits_deinit(struct waits *waits);
// Takes events of WAITS_KINDS, and wake-ups.
MUST_USE struct symfold_error *waits_apply(struct waits *waits, const struct event *event);
// Gives the waits and the runs that the trace's end cut short.
MUST_USE struct symfold_error *waits_finish(struct waits *waits);
// Afterwards: tells how to record the waits or the stacks that were missing.
void waits_warn(const struct waits *waits);

#endif
