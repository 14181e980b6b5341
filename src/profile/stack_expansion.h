// Replaces each location in a table of stacks with its frames, of which inlined calls make several.
// The table is the largest array of a load, so it grows in place and is never held twice.
#ifndef SYMFOLD_PROFILE_STACK_EXPANSION_H
#define SYMFOLD_PROFILE_STACK_EXPANSION_H

#include "model/stack_table.h"

enum { SHORT_EXPANSION = 4 };

// A location's frames in `stack_expansion.frames`, outermost first.
struct expansion {
	uint32_t start, count;
	// The first of them again. Copying all of these takes no loop, whose end would be
	// mispredicted.
	uint32_t head[SHORT_EXPANSION];
};

// Of the frames from `start` to the end.
struct expansion expansion_of(const u32_vector *frames, uint32_t start);

struct stack_expansion {
	struct stack_table *stacks;
	const uint64_t *stack_weights;	    // a stack with 0 becomes empty
	const struct expansion *expansions; // by location
	const uint32_t *frames;
	bool drops_locations; // some location of a weighted stack has no frames
	unsigned jobs;
};

MUST_USE struct symfold_error *stack_expansion_run(const struct stack_expansion *job);

#endif
