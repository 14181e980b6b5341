// Unwinding through the trampolines by which Python 3.12 and later show a function to profilers.
// Most builds keep no frame pointer there, and a perf map has no unwind rules. But all the
// trampolines are copies of one stub, so one rule serves them all.
#ifndef SYMFOLD_RECORD_PYTHON_FRAMES_H
#define SYMFOLD_RECORD_PYTHON_FRAMES_H

#include "profile/locations.h"
#include "symbols/cfi/rule.h"

// Whether anonymous code of this size and protection, in this process, is an arena of them.
bool python_is_arena(const struct locations *locations, uint32_t space, uint64_t size,
		     uint32_t protection);
struct unwind_rule python_trampoline_rule(void);

#endif
