// Sums the samples that differ only in time, for a sink that allows it. Stacks
// come in no order, so looking each one up would mostly wait on memory; here
// the look-ups go in batches, whose waits overlap, on a second thread.
#ifndef SYMFOLD_READ_ETL_SAMPLE_SUMS_H
#define SYMFOLD_READ_ETL_SAMPLE_SUMS_H

#include "base/relay.h"
#include "read/etl/stacks.h"

struct sample_sum {
	struct stack_ids stack;
	uint32_t pid, tid, type;
	uint32_t count;
	uint64_t weight;
};

struct sample_batch {
	VECTOR(struct sample_sum) samples;
	char padding[RELAY_PADDING_BYTES];
};

// Set `stacks` and `next`, call sample_sums_init(), and give other events to `sink`.
struct sample_sums {
	// Passes events on, after the sums, whose addresses they might change.
	struct event_sink sink;
	struct event_sink *next;
	struct etl_stacks *stacks;

	int64_t time_ns; // of the first sample that is held
	uint64_t held_count;
	struct relay *relay;
	size_t filling;
	struct sample_batch batches[RELAY_SLOTS];
	VECTOR(struct sample_sum) sums;
	struct table table;
};

MUST_USE struct symfold_error *sample_sums_init(struct sample_sums *sums, unsigned jobs);
void sample_sums_deinit(struct sample_sums *sums);
// `event` is a sample that is not idle, and `stack` is not empty.
MUST_USE struct symfold_error *sample_sums_add(struct sample_sums *sums, const struct event *event,
					       struct stack_ids stack);
MUST_USE struct symfold_error *sample_sums_flush(struct sample_sums *sums);

#endif
