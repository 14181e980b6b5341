// Joins stack fragments to the events that own them. A user half may come any
// time after its kernel half, and a key's definition at the very end. So the
// first pass lists each thread's stacks, and the second reads the lists in step
// with the events, none of which then has to wait.
#ifndef SYMFOLD_READ_ETL_STACKS_H
#define SYMFOLD_READ_ETL_STACKS_H

#include "base/relay.h"
#include "model/event.h"
#include "read/etl/fragments.h"
#include "read/etl/record.h"
#include "read/etl/spool.h"

// The kernel's stack records wait in batches, so that their look-ups can overlap, and
// so that a second thread can apply them while the first reads on.
struct stack_batch {
	VECTOR(struct stack_record) records;
	VECTOR(uint8_t) addresses;
	char padding[RELAY_PADDING_BYTES];
};

// Set `jobs` and `fragments.kernel_start`, and zero the rest.
struct etl_stacks {
	unsigned jobs;
	struct relay *relay;
	size_t filling;
	struct stack_batch batches[RELAY_SLOTS];

	struct spool spool;
	struct fragments fragments;
	VECTOR(struct thread_stacks) threads;
	struct map thread_index;
	u64_vector joined;
};

// A stack, as the ids of its halves. 0 is none.
struct stack_ids {
	uint32_t kernel, user;
};

void etl_stacks_deinit(struct etl_stacks *stacks);
// The first pass. Takes every record, in time order.
MUST_USE struct symfold_error *etl_stacks_note(struct etl_stacks *stacks,
					       const struct etl_record *record);
// Applies the records that still wait. Call it at the end of the first pass.
MUST_USE struct symfold_error *etl_stacks_settle(struct etl_stacks *stacks);
// The second pass: the stack of what a thread did at the time of `record`.
// Times must not go back.
MUST_USE struct symfold_error *etl_stacks_find(struct etl_stacks *stacks,
					       const struct etl_record *record, uint32_t tid,
					       struct stack_ids *out);
// `out` is valid until the next call, and is left alone if there is no stack.
MUST_USE struct symfold_error *etl_stacks_join(struct etl_stacks *stacks, struct stack_ids ids,
					       struct event_stack *out);

#endif
