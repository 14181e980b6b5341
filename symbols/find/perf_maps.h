// The perf maps that a run has read. Many processes may have to be tried against one map,
// and many traces may share it, so each is read once.
#ifndef SYMFOLD_SYMBOLS_FIND_PERF_MAPS_H
#define SYMFOLD_SYMBOLS_FIND_PERF_MAPS_H

#include "base/map.h"
#include "symbols/jit/jit_file.h"

// Zeroed, it is empty.
struct perf_maps {
	VECTOR(struct jit_content *) contents;
	uint64_t total_bytes;
	// Indexes in `contents`, by file_stamp() and by a hash of the path.
	struct map of_file, of_path;
};

void perf_maps_deinit(struct perf_maps *maps);
// Call it on turning to another trace, since a path may by now hold another map.
void perf_maps_forget_paths(struct perf_maps *maps);
// Gives a new reference. An error gives the cause; the caller adds the path.
MUST_USE struct symfold_error *perf_maps_read(struct perf_maps *maps, const char *path,
					      struct jit_content **out);

#endif
