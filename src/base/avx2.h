// The AVX2 forms of routines in this folder, for use if cpu_has_avx2().
#ifndef SYMFOLD_BASE_AVX2_H
#define SYMFOLD_BASE_AVX2_H

#include "base/cpu.h"
#include "base/hash.h"

#ifdef __x86_64__
// XXH3, in about half the time for a stack or a block of text.
struct hash128 avx2_hash128(struct bytes view);
// How far text_indented_size() can skip, 32 bytes at a step instead of a line.
size_t avx2_skip_indented(struct bytes text);
#endif

#endif
