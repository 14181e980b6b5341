// Figures over all of a trace's compilations and assemblies, or over those that match.
#ifndef SYMFOLD_ANALYSIS_JIT_TOTALS_H
#define SYMFOLD_ANALYSIS_JIT_TOTALS_H

#include "analysis/jit.h"
#include "query/pattern.h"

struct tier_totals {
	uint64_t methods, native_bytes;
};

// Zeroed before use. It borrows from the analysis.
struct jit_totals {
	VECTOR(const struct compilation *) methods; // in order of time
	VECTOR(const struct compilation *) slowest; // those that are timed
	VECTOR(const struct assembly_load *) assemblies;
	uint64_t starts, loads, compiled, unfinished, native_bytes;
	uint64_t distinct_names, distinct_tokens, distinct_modules, distinct_assemblies;
	uint64_t recompiled; // methods that were compiled more than once in one process
	int64_t compile_ns;
	int64_t first_ns, last_ns; // of the methods, if there are any
	struct tier_totals tiers[COMPILE_TIER_COUNT];
};

// `pattern` is NULL for all. It sees `module!Type.Name(arguments)`, and assemblies' full names.
MUST_USE struct symfold_error *jit_totals_compute(const struct jit_analysis *jit,
						  struct pattern *pattern, struct jit_totals *out);
void jit_totals_deinit(struct jit_totals *totals);

#endif
