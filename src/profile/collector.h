// Sums the samples of a replay by origin and stack, before any frame has a name. Memory
// follows the distinct stacks, and not the samples.
#ifndef SYMFOLD_PROFILE_COLLECTOR_H
#define SYMFOLD_PROFILE_COLLECTOR_H

#include "profile/replay.h"
#include "profile/unwind_queue.h"

struct collector_options {
	// The value of --event. Records that it names, and that are not samples, count at
	// weight 1. With NULL, only the trace's default event is summed.
	const char *events;
	bool sums_every_event;	 // every sampled one, whatever is named
	bool counts_every_stack; // and every other record that has a stack
	bool keep_samples;
	unsigned jobs;
};

struct collected_type {
	uint64_t samples; // whatever the selection
	bool checked, is_named;
	uint64_t stackless_samples; // of those that were summed
	struct unwinding_tally unwound;
};

struct collector {
	// Make it a listener of the replay, or give it samples that are derived from events.
	struct event_sink sink;
	struct collector_options options;
	struct replay *replay;
	struct trace *trace;
	VECTOR(struct collected_type) types;
	struct summed summed; // after collector_finish()

	// Private.
	struct sums *sums;
	struct unwind_queue *queue; // made on first need
	bool is_queueing;	    // samples wait there, so all later ones must too
	uint64_t last_kept_record, skipped_bytes;
	uint32_t default_type; // the first that has had samples so far, or NO_ID
	uint32_t truncated_frame_plus_one, no_stack_frame_plus_one; // in `trace.frames`
	uint32_t no_stack_plus_one;				    // as a placed stack
};

// The collector borrows the replay, which must track all of LOCATIONS_KINDS.
MUST_USE struct symfold_error *
collector_create(struct replay *replay, struct collector_options options, struct collector **out);
// Finishes the replay too.
MUST_USE struct symfold_error *collector_finish(struct collector *collector);
void collector_destroy(struct collector *collector);
DEFINE_SCOPED(collector_destroy, struct collector)

// A wait's weight is known only long after its stack was recorded, when other code may be mapped
// there. So the stack is placed at once, which unwinds it and gives its addresses their code, and
// samples then refer to it by id. NO_ID stands for a stack that was not recorded.
struct placed_sample {
	uint32_t type, thread, stack;
	uint32_t labels, cpu;
	int64_t time_ns;
	uint64_t weight;
	bool is_total; // as in `struct sample_event`
};

// False if the selection refuses all of a thread's samples under its present names.
bool collector_may_keep(const struct collector *collector, uint32_t thread);
// `event` gives the time and the stack. Failures to unwind are counted for `type`.
MUST_USE struct symfold_error *collector_place_stack(struct collector *collector, uint32_t type,
						     uint32_t thread, const struct event *event,
						     uint32_t *out);
// One placed stack, then one of `trace.frames`, and then the other stack if there is one.
MUST_USE struct symfold_error *collector_join_stacks(struct collector *collector, uint32_t first,
						     uint32_t frame, uint32_t second,
						     uint32_t *out);
// Its type must be one that the options name.
MUST_USE struct symfold_error *collector_add_placed(struct collector *collector,
						    const struct placed_sample *placed);

static inline uint64_t collector_type_samples(const struct collector *collector, size_t type)
{
	return type < collector->types.count ? collector->types.items[type].samples : 0;
}

#endif
