// How much time one of the JDK's samples of native methods stands for.
//
// In each period the JDK samples just one of the threads that are in native code, and takes them
// in turn. So where five threads sit in native code, each has a sample in every fifth period, and
// that sample stands for all five. A thread that has missed a turn was elsewhere for some of the
// time, and its sample stands for one period only.
#ifndef SYMFOLD_ANALYSIS_NATIVE_TURNS_H
#define SYMFOLD_ANALYSIS_NATIVE_TURNS_H

#include "base/vector.h"
#include "model/time_range.h"

// The JDK's recorder samples this often, or more often.
enum { JDK_PERIOD_NS = 20000000 };

// It starts zeroed.
struct native_turns {
	VECTOR(struct native_turn) threads;
	int64_t period_ns; // the shortest time between two samples; 0 before the first
	int64_t last_ns;
	// Since this time every period has had a sample, and no thread has had two.
	int64_t round_start_ns;
};

void native_turns_deinit(struct native_turns *turns);
// Samples must come in time order. `thread` is an index in the process table.
MUST_USE struct symfold_error *native_turns_add(struct native_turns *turns, uint32_t thread,
						int64_t time_ns, struct time_range *out);

#endif
