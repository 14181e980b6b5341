// Reads a process's perf map as it grows.
#ifndef SYMFOLD_RECORD_MAP_TAIL_H
#define SYMFOLD_RECORD_MAP_TAIL_H

#include "symbols/jit/jit_methods.h"

// Set the first two and zero the rest.
struct map_tail {
	uint32_t pid;
	// A map that was last written before this was left by an earlier process with the pid.
	int64_t began_unix_ns;

	uint64_t bytes_read;
	// The last of them. A map that has others in their place has been written again.
	uint8_t end[128];
	size_t end_size;
	bool was_begun_anew; // as the last read found; it then gave the lines from the start
};

// Appends the methods of the whole lines that are new, with their names in `out->arena`. A map that
// is not there, or cannot be read, has none.
MUST_USE struct symfold_error *map_tail_read(struct map_tail *tail, struct jit_methods *out);

#endif
