// Pairs the start of each compilation with the load of its code, and keeps them all:
// a method's module may be named only at the end of a trace.
#ifndef SYMFOLD_ANALYSIS_COMPILE_LOG_H
#define SYMFOLD_ANALYSIS_COMPILE_LOG_H

#include "analysis/analysis.h"

struct compilation {
	uint64_t method_id;
	int64_t start_ns, end_ns; // equal unless it is timed
	int64_t nested_ns;	  // spent compiling other methods meanwhile
	uint32_t name;		  // in the log's `names`
	uint32_t module;	  // the trace's id, and after its end a name in `names`
	uint32_t process;	  // tells apart process lifetimes, across traces too
	uint32_t trace, pid, token, il_bytes, native_bytes;
	uint8_t tier;
	bool jitted;
	bool started, loaded; // that event was seen and is selected
	bool timed;	      // both were seen
};

// A zeroed log is empty.
struct compile_log {
	VECTOR(struct compilation) compilations; // by their first event
	struct string_pool names;
	// Of the trace being read.
	size_t first_compilation;
	uint32_t first_process;
	VECTOR(u32_vector) open_of_thread; // compilations that have not ended, innermost last
};

void compile_log_deinit(struct compile_log *log);
// Takes an EVENT_COMPILE on that thread of `analysis->processes`. Gives the compilation
// that it ends, valid until the next call, or NULL.
MUST_USE struct symfold_error *compile_log_add(struct compile_log *log,
					       const struct analysis *analysis,
					       const struct event *event, uint32_t thread,
					       bool selected, const struct compilation **ended_out);
MUST_USE struct symfold_error *compile_log_end_trace(struct compile_log *log,
						     const struct analysis *analysis);

static inline bool compile_log_is_open(const struct compile_log *log, uint32_t thread)
{
	return thread < log->open_of_thread.count && log->open_of_thread.items[thread].count;
}

static inline int64_t compilation_own_ns(const struct compilation *compilation)
{
	return MAX_OF(compilation->end_ns - compilation->start_ns - compilation->nested_ns, 0);
}

#endif
