// Dates the reuse of an address for other generated code, which V8 does all the time.
//
// A perf map has no times, so by itself it gives all the samples at an address to the last method
// there. The recorder sees each map grow. Where a new method covers an earlier one, it writes both
// into the trace, as read/perf/unwound.h describes. All other methods are left to the map.
#ifndef SYMFOLD_RECORD_REUSED_CODE_H
#define SYMFOLD_RECORD_REUSED_CODE_H

#include "base/buffer.h"
#include "base/map.h"
#include "record/kernel_abi.h"
#include "record/map_tail.h"

struct watched_map {
	struct map_tail tail;
	struct jit_methods methods;
	struct range_map in_trace; // the addresses that the trace has been given a method for
};

// Set the layout and zero the rest.
struct reused_code {
	struct record_layout layout;
	VECTOR(struct watched_map) maps;
	struct map watched_pids;
	uint64_t last_look_ns;
};

void reused_code_deinit(struct reused_code *code);
// Takes what the process's map lists so far to be in place, and follows it until the process ends.
// The process began no earlier than `began_unix_ns`.
MUST_USE struct symfold_error *reused_code_watch(struct reused_code *code, uint32_t pid,
						 int64_t began_unix_ns);
// Appends records for what the maps have gained. They are dated at the look before this one, since
// new code may run at once, whereas the code that it replaces had to fall out of use first.
MUST_USE struct symfold_error *reused_code_look(struct reused_code *code, struct buffer *out);

#endif
