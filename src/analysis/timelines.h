// Cuts the time for which each thread was observed into pieces, each with one state and one
// stack. A thread's pieces never overlap, and leave no gap between its first and its last.
//
// Switches give the exact runs and waits, and a wait has its own stack. A run has only the CPU
// samples, which come once in a period of running time, however many waits lie between. So a
// sample gets the running time since the one before, even that of earlier runs that were too short
// to have a sample. To give each run to its own samples would take time from code that runs in
// short bursts. A sample that found less than its period behind it gets the rest from the time
// that follows in its run.
//
// Running time that lies several periods before any sample has no stack. Time that is neither a
// run, a wait nor near a sample has no state either, as where switches were lost.
#ifndef SYMFOLD_ANALYSIS_TIMELINES_H
#define SYMFOLD_ANALYSIS_TIMELINES_H

#include "model/process_table.h"
#include "model/thread_state.h"
#include "model/time_range.h"

// Threads are indexes in the process table.
struct timeline_piece {
	struct time_range time;
	uint32_t thread;
	uint32_t stack, cpu; // or NO_ID
	enum thread_state state;
};

struct timeline_sample {
	int64_t time_ns, period_ns;
	int64_t reach_ns; // the most running time that it may get
	uint32_t thread, stack, cpu;
};

// Set the first three and zero the rest.
struct timelines {
	const struct process_table *processes;
	void *context;
	struct symfold_error *(*give)(void *context, const struct timeline_piece *piece);

	VECTOR(struct timeline) threads;
};

void timelines_deinit(struct timelines *timelines);
// Each thread's runs, waits and samples must come in the order of their ends. Whatever reaches
// back into time that is accounted for is cut.
MUST_USE struct symfold_error *timelines_add_run(struct timelines *timelines,
						 struct timeline_piece run);
MUST_USE struct symfold_error *timelines_add_wait(struct timelines *timelines,
						  struct timeline_piece wait);
MUST_USE struct symfold_error *timelines_add_sample(struct timelines *timelines,
						    const struct timeline_sample *sample);
// How long a thread has been other than waiting since its last sample; 0 if it has had none.
int64_t timelines_since_sample(const struct timelines *timelines, uint32_t thread, int64_t time_ns);
MUST_USE struct symfold_error *timelines_finish(struct timelines *timelines);

#endif
