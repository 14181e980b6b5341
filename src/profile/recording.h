// One trace's samples, summed by stack before any has a name. Memory follows the
// distinct stacks, and not the samples.
#ifndef SYMFOLD_PROFILE_RECORDING_H
#define SYMFOLD_PROFILE_RECORDING_H

#include "profile/jit_code.h"
#include "profile/sums.h"
#include "profile/unwinding.h"

struct recording_options {
	// Only its ids and times apply here, since names may come late.
	const struct selection *selection;
	// If set, records of this name that are not samples count at weight 1.
	const char *event;
	bool counts_every_stack; // so do all other records that have a stack
	bool keep_idle, managed_only;
	bool keep_samples;
	unsigned jobs;
};

struct recorded_type {
	uint64_t samples; // whatever the selection
	bool checked, wanted_as_record;
	struct unwinding_tally unwound;
};

struct recording {
	struct event_sink sink;
	struct recording_options options;
	struct trace *trace;
	struct symbolizer *symbolizer;
	struct process_table processes;
	struct locations locations;
	struct jit_code jit;
	struct unwinding unwinding;
	uint32_t truncated_frame_plus_one; // in `trace.frames`

	VECTOR(struct recorded_type) types;
	struct sums *sums;    // until recording_finish()
	struct summed summed; // after it
};

// Give the trace's events to `sink`, then call recording_finish().
MUST_USE struct symfold_error *recording_create(struct trace *trace, struct symbolizer *symbolizer,
						struct recording_options options,
						struct recording **out);
MUST_USE struct symfold_error *recording_finish(struct recording *recording);
void recording_destroy(struct recording *recording);
DEFINE_SCOPED(recording_destroy, struct recording)

static inline uint64_t recording_type_samples(const struct recording *recording, size_t type)
{
	return type < recording->types.count ? recording->types.items[type].samples : 0;
}

// Whether the user's `wanted` names the event: case aside, and perhaps without
// perf's modifiers or a provider in front.
bool event_name_matches(const char *name, const char *wanted);

#endif
