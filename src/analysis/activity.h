// When a managed runtime collected, paused and compiled, for a timeline beside the samples, and
// whether the traces tell when their threads waited.
// It rides along with a load (`pipeline.companion`), and leaves the selection to its user.
#ifndef SYMFOLD_ANALYSIS_ACTIVITY_H
#define SYMFOLD_ANALYSIS_ACTIVITY_H

#include "analysis/compile_log.h"
#include "analysis/gc.h"

enum activity_kind { ACTIVITY_COLLECTION, ACTIVITY_PAUSE, ACTIVITY_COMPILATION };

struct activity_span {
	enum activity_kind kind;
	int64_t start_ns, end_ns; // equal if only one is known
	uint32_t process;	  // as in `struct profile_thread`
	uint32_t tid;		  // of a compilation; the others are the whole process's
	uint32_t text;		  // in `names`: the reason, or the method
	uint32_t generation;	  // or NO_ID
	uint8_t tier;
	bool is_background;
};

struct activity {
	struct analysis analysis;
	VECTOR(struct activity_span) spans;
	struct string_pool names;
	bool has_waits, has_wakers;

	// Private. The reports' own code pairs the events, so that the figures agree.
	struct gc_analysis gc;
	struct compile_log compilations;
	struct map span_of_collection;
	uint32_t first_process;
};

#define ACTIVITY_WAIT_KINDS                                                                        \
	(EVENT_BIT(EVENT_SWITCH) | EVENT_BIT(EVENT_WAIT) | EVENT_BIT(EVENT_WAKEUP))

// Follows the collector, and of `more_kinds`, EVENT_COMPILE for compilations and
// ACTIVITY_WAIT_KINDS for `has_waits` and `has_wakers`.
void activity_init(struct activity *activity, uint32_t more_kinds);
void activity_deinit(struct activity *activity);

#endif
