// Virtual memory reserved, committed, decommitted and released, by process and interval.
#ifndef SYMFOLD_ANALYSIS_MEMORY_USE_H
#define SYMFOLD_ANALYSIS_MEMORY_USE_H

#include "analysis/memory_sets.h"
#include "analysis/system_scope.h"

enum { MEMORY_PLOT_COLUMNS = 80 };

struct memory_tally {
	struct memory_amounts bytes;
	struct memory_amounts calls; // that changed any
};

struct memory_process {
	uint32_t trace; // from 1
	uint32_t pid;
	const char *name;
	struct memory_tally tally;
	size_t last_interval_plus_one;
};

// Processes are indexes in `memory_use.processes`.
struct memory_interval {
	struct time_range time;
	uint32_t process;
	struct memory_tally tally;
};

struct live_range {
	uint64_t start, end;
	uint32_t process;
	bool committed; // else it is one of the reserved ranges
};

struct memory_use {
	struct analysis analysis;
	int64_t interval_ns; // 0 for the default
	bool keeps_ranges;

	struct system_scope scope;
	bool has_events;
	struct memory_tally total;
	VECTOR(struct memory_process) processes;
	VECTOR(struct memory_interval) intervals; // those in which something changed
	VECTOR(struct live_range) ranges;	  // at the end of the chosen time
	struct memory_amounts plot[MEMORY_PLOT_COLUMNS];

	// The trace at hand.
	struct time_slices slices;
	memory_sets sets;
	struct map process_index;
};

void memory_use_init(struct memory_use *use);
void memory_use_deinit(struct memory_use *use);

#endif
