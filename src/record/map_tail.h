// Reads a process's perf map as it grows.
#ifndef SYMFOLD_RECORD_MAP_TAIL_H
#define SYMFOLD_RECORD_MAP_TAIL_H

#include "symbols/jit/jit_methods.h"

// Set the pid and zero the rest.
struct map_tail {
	uint32_t pid;
	uint64_t bytes_read;
	bool was_begun_anew; // as the last read found; it then gave the lines from the start
};

// Appends the methods of the whole lines that are new, with their names in `out->arena`. A map that
// is not there, or cannot be read, has none.
MUST_USE struct symfold_error *map_tail_read(struct map_tail *tail, struct jit_methods *out);

#endif
