// Joins stack fragments to the events that own them. A user half may come any
// time after its kernel half, and a key's definition at the very end. So the
// first pass lists each thread's stacks, and the second reads the lists in step
// with the events, none of which then has to wait.
#ifndef SYMFOLD_READ_ETL_STACKS_H
#define SYMFOLD_READ_ETL_STACKS_H

#include "model/event.h"
#include "read/etl/spool.h"
#include "read/etl/stack_walk.h"

enum { HELD_WALKS = 32 };

// Set `fragments.kernel_start`, and zero the rest.
struct etl_stacks {
	// Walks wait in groups, so that their look-ups wait for memory together.
	const struct stack_walk *held[HELD_WALKS];
	size_t held_count;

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
// The first pass gives every record to one of these two, in time order. A walk is borrowed until
// etl_stacks_settle().
MUST_USE struct symfold_error *etl_stacks_note_walk(struct etl_stacks *stacks,
						    const struct stack_walk *walk);
MUST_USE struct symfold_error *etl_stacks_note(struct etl_stacks *stacks,
					       const struct etl_record *record);
// Applies the walks that still wait.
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
