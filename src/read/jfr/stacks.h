// Turns a chunk's stack traces into named frames, each the first time that an event has it.
//
// A frame's module says how it ran: `[jit]`, `[interpreted]`, or `[native]` for a native method.
// async-profiler adds the frames of libraries and of the kernel. Source files are not recorded,
// so a frame's class stands in for its file.
#ifndef SYMFOLD_READ_JFR_STACKS_H
#define SYMFOLD_READ_JFR_STACKS_H

#include "model/event.h"
#include "model/trace.h"
#include "read/jfr/stack_pool.h"

// Set `trace`, and zero the rest.
struct jfr_stacks {
	struct trace *trace;

	// Private.
	struct jfr_stack_pool *pool;
	// By index in the pool, plus one: a stack's number, and the ids in the trace.
	u32_vector number_of_stack, id_of_frame, id_of_name;
	uint32_t module_of_type[FRAME_NATIVE + 1];
	uint32_t named_stacks;
	uint64_t earlier_stacks; // of the chunks before
};

void jfr_stacks_deinit(struct jfr_stacks *stacks);
// Borrows a started pool, in which it overwrites the frames of each stack that it names.
void jfr_stacks_start_chunk(struct jfr_stacks *stacks, struct jfr_stack_pool *pool);
// Gives the event's stack, which is empty if it has none, and valid until the next call.
MUST_USE struct symfold_error *jfr_stacks_find(struct jfr_stacks *stacks,
					       const struct jfr_object *event,
					       struct event_stack *out,
					       struct jfr_stack *facts_out);

#endif
