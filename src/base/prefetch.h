// Asks for memory some time before it is needed, which saves the wait for it. Any address will do.
#ifndef SYMFOLD_BASE_PREFETCH_H
#define SYMFOLD_BASE_PREFETCH_H

#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE_BYTES = 64 };

// NOLINTBEGIN(performance-no-int-to-ptr): a pointer may not leave its object, but these may
static inline void prefetch_to_read(const void *base, size_t offset, size_t size)
{
	for (size_t at = offset; at < offset + size; at += CACHE_LINE_BYTES) {
		__builtin_prefetch((const void *)((uintptr_t)base + at));
		// GCC drops the call to a function that does nothing but prefetch.
		__asm__ volatile("");
	}
}

// For memory that another thread has read. A store must first take the line from that thread's
// core, which is as slow as main memory and holds up all the stores behind it.
static inline void prefetch_to_write(const void *base, size_t offset, size_t size)
{
	for (size_t at = offset; at < offset + size; at += CACHE_LINE_BYTES) {
#ifdef __x86_64__
		// Every x86-64 accepts this, but compilers use it only when told the model.
		__asm__ volatile("prefetchw (%0)" : : "r"((uintptr_t)base + at));
#else
		__builtin_prefetch((const void *)((uintptr_t)base + at), 1);
		__asm__ volatile("");
#endif
	}
}
// NOLINTEND(performance-no-int-to-ptr)

#endif
