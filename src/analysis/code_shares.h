// Divides samples among compiling and the kinds of code that they were taken in.
#ifndef SYMFOLD_ANALYSIS_CODE_SHARES_H
#define SYMFOLD_ANALYSIS_CODE_SHARES_H

#include "analysis/analysis.h"
#include "model/time_range.h"

enum code_place {
	PLACE_COMPILING,
	PLACE_JIT,
	PLACE_PREJIT,
	PLACE_NATIVE, // the kernel too, and in thread time every wait
	PLACE_UNKNOWN,
	PLACE_COUNT,
};

struct code_amount {
	uint64_t samples, weight;
};

// Strings belong to the shares.
struct code_share {
	const char *event, *unit;
	enum quantity quantity;
	struct code_amount places[PLACE_COUNT], total;
};

struct share_sample {
	int64_t time_ns;
	struct code_amount amount;
	uint32_t type;
	uint32_t spot; // a code_place, or PLACE_COUNT plus a location
};

struct sampled_thread {
	// Taken since a compilation began. They count as compiling only if it ends, or
	// one lost event would blame the compiler for the rest of the thread's life.
	VECTOR(struct share_sample) undecided;
	// Compilations that ended since its last sample, for a sample that arrives late.
	VECTOR(struct time_range) compiled;
};

// A zeroed value is empty.
struct code_shares {
	// The default event's first, then those of retired instructions.
	VECTOR(struct code_share) shares;
	struct string_pool strings;

	// Of the trace being read.
	struct replay *replay; // which must track all of LOCATIONS_KINDS
	VECTOR(struct sampled_thread) threads;
	struct map amount_of_key; // by type and spot: an index plus one
	VECTOR(struct code_amount) amounts;
};

void code_shares_deinit(struct code_shares *shares);
void code_shares_begin_trace(struct code_shares *shares, const struct analysis *analysis);
// Takes a selected sample. `compiling`: the thread has a compilation open.
MUST_USE struct symfold_error *code_shares_add_sample(struct code_shares *shares,
						      const struct event *event,
						      const struct counted_sample *counted,
						      bool compiling);
MUST_USE struct symfold_error *code_shares_add_compilation(struct code_shares *shares,
							   uint32_t thread, struct time_range span);
MUST_USE struct symfold_error *code_shares_end_trace(struct code_shares *shares);

#endif
