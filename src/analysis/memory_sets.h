// The reserved and the committed addresses of each process.
#ifndef SYMFOLD_ANALYSIS_MEMORY_SETS_H
#define SYMFOLD_ANALYSIS_MEMORY_SETS_H

#include "base/range_map.h"
#include "model/process_table.h"

// Bytes that changed state.
struct memory_amounts {
	uint64_t reserved, committed, decommitted, released;
};

struct process_memory {
	struct range_map reserved, committed;
};

// By the index of the process. A zeroed vector is empty.
typedef VECTOR(struct process_memory) memory_sets;

void memory_sets_deinit(memory_sets *sets);
// Gives the index of the process that owns the memory, and what changed in it.
MUST_USE struct symfold_error *memory_sets_apply(memory_sets *sets, struct process_table *processes,
						 const struct memory_event *event,
						 uint32_t *process_out,
						 struct memory_amounts *amounts_out);

#endif
