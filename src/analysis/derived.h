// Derived events: samples that are worked out from other events, such as
// allocations or time off the CPU. Each is its own file and one row in derived.c.
#ifndef SYMFOLD_ANALYSIS_DERIVED_H
#define SYMFOLD_ANALYSIS_DERIVED_H

#include "profile/collector.h"
#include "query/priorities.h"

struct derivation_setup {
	struct trace *trace;
	// Brought up to date before each event.
	struct process_table *processes;
	// Takes the EVENT_SAMPLEs, whose type must be `type`. It resolves a sample's
	// addresses as they are mapped when it gets it.
	struct event_sink *samples;
	// Owns `samples`, and takes those whose stacks were recorded before their weights are
	// known.
	struct collector *collector;
	uint32_t type;
	const struct selection *selection;
	struct priorities *priorities;
};

// One trace's worth of deriving. Embed this.
struct derivation {
	struct event_sink sink;
	// Optional: called after the trace's last event.
	struct symfold_error *(*finish)(struct derivation *derivation);
	void (*destroy)(struct derivation *derivation);
};

struct derived_event {
	struct event_type type;
	// Told when a trace gives no samples: which events it lacks, and how to record them.
	const char *missing;
	const char *needs; // those events, as `missing_events` names them
	// Optional: what the trace's reader says in place of `missing`, or NULL.
	const struct event_advice *(*advise)(const struct trace *trace);
	// The time range chooses what is derived, so each range needs a load of its own.
	bool depends_on_range;
	// It comes from waits, which a reader that otherwise gives sums may have measured.
	bool follows_waits;
	// Some traces have samples of this name. The type is left for their reader to describe, and
	// the derivation adds it again, as sampled, before it gives any.
	bool may_be_recorded;
	struct symfold_error *(*create)(const struct derivation_setup *setup,
					struct derivation **out);
};

// NULL past the last.
const struct derived_event *derived_event_at(size_t index);
// NULL if `name` is no derived event.
const struct derived_event *derived_event_find(struct bytes name);
// An `advise` for the events that follow waits.
const struct event_advice *derived_advise_on_waits(const struct trace *trace);

// Places a stack for samples of the thread's own, and saves the work if they would be refused.
MUST_USE static inline struct symfold_error *
derivation_place_stack(const struct derivation_setup *setup, uint32_t thread,
		       const struct event *event, uint32_t *out)
{
	*out = NO_ID;
	return collector_may_keep(setup->collector, thread)
		       ? collector_place_stack(setup->collector, setup->type, thread, event, out)
		       : NULL;
}

#endif
