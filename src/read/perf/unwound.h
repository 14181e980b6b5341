// What `symfold record` says in perf.data beyond what perf does, in places that other readers
// pass over.
//
// - Each event's `config2` is PERF_UNWOUND_MARK. Its chains were then unwound while recording,
//   from `sample_stack_user` bytes of each stack.
// - A chain that does not reach its thread's entry point ends in PERF_CONTEXT_USER markers with
//   no address after them. Their number gives the cause, as an `enum truncation`.
// - A KSYMBOL record in user mode is a method of its process, from then on. Such records tell apart
//   the methods that have had one address, which a perf map cannot.
// - The first event's `config1` is 1 until the file is finished.
#ifndef SYMFOLD_READ_PERF_UNWOUND_H
#define SYMFOLD_READ_PERF_UNWOUND_H

#include <stdint.h>

// The bytes "symfold1".
#define PERF_UNWOUND_MARK UINT64_C(0x31646c6f666d7973)

#endif
