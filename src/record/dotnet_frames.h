// Unwinding through .NET methods that were optimized while they ran (on-stack replacement), which
// is what happens to a hot loop in a method that is called only a few times.
//
// On x86-64 the new code's frame lies below the method's first frame. It repeats the frame pointer
// that the first frame saved, but not its return address. A chain of frame pointers therefore shows
// the method twice and skips its caller. The runtime's perf map says which methods these are.
#ifndef SYMFOLD_RECORD_DOTNET_FRAMES_H
#define SYMFOLD_RECORD_DOTNET_FRAMES_H

#include "base/map.h"
#include "base/range_map.h"
#include "record/map_tail.h"
#include "symbols/cfi/rule.h"

struct dotnet_process {
	struct map_tail map;
	struct range_map methods; // 1 for such a method, and 0 for another
};

// Zeroed, it knows no process.
struct dotnet_frames {
	VECTOR(struct dotnet_process) processes;
	struct map index_of_pid;
};

void dotnet_frames_deinit(struct dotnet_frames *frames);
// The process has loaded the runtime.
MUST_USE struct symfold_error *dotnet_frames_add_process(struct dotnet_frames *frames,
							 uint32_t pid);
// Sets `out` only if the address, which is in generated code, is in such a method.
MUST_USE struct symfold_error *dotnet_frames_find_rule(struct dotnet_frames *frames, uint32_t pid,
						       uint64_t address, struct unwind_rule *out);

#endif
