// From the value of --event to the events that a trace is to give: the derivations that have
// to run while it is read, and afterwards the types that the value names.
#ifndef SYMFOLD_PIPELINE_EVENT_CHOICE_H
#define SYMFOLD_PIPELINE_EVENT_CHOICE_H

#include "analysis/derived.h"
#include "profile/collector.h"
#include "read/reader.h"

struct running_derivation {
	const struct derived_event *event;
	struct derivation *derivation;
};

// Set the first three and zero the rest.
struct event_choice {
	struct collector *collector;
	const char *wanted; // NULL for the trace's default
	bool takes_list;    // `wanted` may name several, with commas between them
	VECTOR(struct running_derivation) derivations;
	// After event_choice_finish(). It is empty if the one chosen event has no samples.
	u32_vector types;
};

void event_choice_deinit(struct event_choice *choice);
// Makes the collector and the derivations listen to the replay, as far as each is needed.
// Only `selection` and `priorities` of `setup` are read.
MUST_USE struct symfold_error *event_choice_start(struct event_choice *choice,
						  const struct reader *reader,
						  const struct derivation_setup *setup);
// Call it after the trace's last event. ERROR_NOT_FOUND for a name that no event has.
MUST_USE struct symfold_error *event_choice_finish(struct event_choice *choice);

#endif
