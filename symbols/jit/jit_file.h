// Finds and reads the perf map or jitdump of a recorded process, and refuses one
// that is clearly from another run.
#ifndef SYMFOLD_SYMBOLS_JIT_JIT_FILE_H
#define SYMFOLD_SYMBOLS_JIT_JIT_FILE_H

#include "model/process_table.h"
#include "symbols/jit/jit_methods.h"
#include "symbols/symbolizer.h"

// Its strings, and those of its methods, live as long as the symbolizer.
struct jit_file {
	const char *source; // NULL if none can be used
	const char *reason; // then, why
	bool was_refused;   // one was there
	struct jit_methods methods;
	// For a jitdump: what its methods' times are once they are the trace's.
	enum { JIT_TIMES_NONE, JIT_TIMES_ESTIMATED, JIT_TIMES_EXACT } times;
};

// What the whole trace shows of a process.
struct jit_run {
	uint32_t pid;
	const struct process_table *processes;
	const struct range_map *memory; // all that was ever executable and anonymous
	bool began, ended;		// within the recording; it begins with that memory
	bool inherited;			// the memory is an ancestor's
};

// The mapping by which a process announces its jitdump.
struct jit_announcement {
	const char *path;
	uint32_t pid;
	enum { ANNOUNCED_BEFORE, ANNOUNCED_DURING, ANNOUNCED_AFTER } when; // the recording
	int64_t time_ns;
};

// A missing or damaged file is an answer, not an error. `out` must be zeroed.
MUST_USE struct symfold_error *jit_file_load_map(struct symbolizer *symbolizer,
						 const struct trace *trace, struct jit_run run,
						 struct jit_file *out);
// Unless `times` is JIT_TIMES_NONE, the methods' times are then nanoseconds from the trace's start.
MUST_USE struct symfold_error *jit_file_load_dump(struct symbolizer *symbolizer,
						  const struct trace *trace,
						  struct jit_announcement announcement,
						  struct jit_file *out);

#endif
