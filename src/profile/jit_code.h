// Names for code that a process generated, from its jitdumps and its perf map.
// A jitdump is replayed beside the samples, so that an address has the name that it
// had at the time. A map has no times, and is read at the end if names are lacking.
#ifndef SYMFOLD_PROFILE_JIT_CODE_H
#define SYMFOLD_PROFILE_JIT_CODE_H

#include "profile/locations.h"
#include "symbols/jit/jit_file.h"

// Set `locations` and `symbolizer`, and zero the rest.
struct jit_code {
	struct locations *locations;
	struct symbolizer *symbolizer;
	VECTOR(struct jit_source) sources;
	VECTOR(struct jit_process) processes;
	// By process: when a jitdump next changes its code.
	VECTOR(int64_t) due_ns;
	VECTOR(struct jit_name) replayed; // what regions refer to
	struct map last_process_of_pid;
	struct map outcome_of_module;
	VECTOR(struct jit_outcome) outcomes;
};

// A zeroed name is none.
struct jit_name {
	uint32_t source_plus_one, method;
};

void jit_code_deinit(struct jit_code *jit);
// Takes an image event.
MUST_USE struct symfold_error *jit_code_apply(struct jit_code *jit, const struct event *event);
MUST_USE struct symfold_error *jit_code_replay(struct jit_code *jit, uint32_t process,
					       int64_t time_ns);
// Call it before locations_finish().
MUST_USE struct symfold_error *jit_code_finish(struct jit_code *jit);

// Whether jit_code_replay() must come before a sample's addresses become locations.
static inline bool jit_code_is_due(const struct jit_code *jit, uint32_t process, int64_t time_ns)
{
	return process < jit->due_ns.count && jit->due_ns.items[process] <= time_ns;
}

// For a location of a process, which lies in the trace's `module`.
MUST_USE struct symfold_error *jit_code_find(struct jit_code *jit, const struct location *location,
					     uint32_t module, struct jit_name *out);
struct source_frame jit_code_frame(const struct jit_code *jit, struct jit_name name,
				   uint64_t address);
// Once all locations are found: adds to a module's answer where its names came
// from, or why there are none.
void jit_code_explain(const struct jit_code *jit, uint32_t module, struct symbol_request *answer);
// Likewise, tells the user which names may be wrong.
void jit_code_note_doubts(const struct jit_code *jit);

#endif
