// Follows the code that processes generate: their executable anonymous memory, and their
// jitdumps. A jitdump is replayed beside the samples, so that an address has the method that it
// had at the time. jit_names.h then names the locations.
#ifndef SYMFOLD_PROFILE_JIT_CODE_H
#define SYMFOLD_PROFILE_JIT_CODE_H

#include "profile/locations.h"
#include "symbols/cfi/rule.h"
#include "symbols/symbolizer.h"

// A jitdump or a perf map.
struct jit_source {
	struct jit_query query;
	struct jit_file file;
	uint32_t module; // of the process's anonymous memory
	size_t replayed_count;
	bool was_sought;
};

struct jit_process {
	struct range_map memory; // all that was ever executable and anonymous
	int64_t began_ns;	 // when the first of it was mapped, as in `struct jit_query`
	int64_t ended_ns;	 // with its last thread; set by jit_code_finish()
	u32_vector dumps;	 // indexes in `sources`
};

// A method of a source. A zeroed one is none.
struct jit_name {
	uint32_t source_plus_one, method;
	// If not 0, the method is only the last of several at its address, and this id in
	// `trace.strings` is shown in its place.
	uint32_t doubtful_name;
};

// Set `locations` and `symbolizer`, and zero the rest.
struct jit_code {
	struct locations *locations;
	struct symbolizer *symbolizer;
	VECTOR(struct jit_source) sources;
	VECTOR(struct jit_process) processes;
	// By process: when a jitdump next changes its code.
	VECTOR(int64_t) due_ns;
	VECTOR(struct jit_name) replayed; // what regions refer to
	uint32_t rules_version;		  // advances whenever an unwind rule may change
	struct map last_process_of_pid;	  // of those with anonymous memory
	bool is_finished;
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

// Looks for the source's file, unless that has been done.
MUST_USE struct symfold_error *jit_code_load(struct jit_code *jit, struct jit_source *source);
// The process, or the nearest ancestor that it was forked from, which mapped anonymous memory
// at the address. NO_ID if none did.
uint32_t jit_code_mapper(const struct jit_code *jit, uint32_t process, uint64_t address);
// The unwind rule that a jitdump now has for an address; one without data if there is none.
MUST_USE struct symfold_error *jit_code_find_rule(struct jit_code *jit, uint32_t process,
						  uint64_t address, struct unwind_rule *out);

#endif
