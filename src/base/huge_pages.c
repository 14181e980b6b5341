#include "base/huge_pages.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20, MALLOC_OVERHEAD_BYTES = 64 };

static bool is_large(size_t bytes)
{
	return bytes >= HUGE_PAGE_BYTES && bytes <= PTRDIFF_MAX;
}

// Linux aligns a mapping to huge pages only if its size is a multiple of them.
static size_t padded(size_t bytes)
{
	size_t pages = (bytes + MALLOC_OVERHEAD_BYTES - 1) / HUGE_PAGE_BYTES + 1;
	return pages * HUGE_PAGE_BYTES - MALLOC_OVERHEAD_BYTES;
}

// The advice covers malloc's header too. On a part of a mapping it would split that in two,
// and realloc() could then only grow it by copying.
static void *advised(void *block, size_t bytes)
{
	size_t lead = (uintptr_t)block % (size_t)getpagesize();
	if (block)
		madvise((char *)block - lead, lead + bytes, MADV_HUGEPAGE);
	return block;
}

void *huge_pages_realloc(void *block, size_t bytes)
{
	if (!is_large(bytes))
		return realloc(block, bytes);
	// A block with a mapping of its own grows without a copy.
	if (!block || (uintptr_t)block > (uintptr_t)sbrk(0))
		return advised(realloc(block, padded(bytes)), padded(bytes));
	// From the heap, realloc() would copy it into small pages before there could be any advice.
	void *moved = advised(malloc(padded(bytes)), padded(bytes));
	if (moved) {
		memcpy(moved, block, MIN_OF(malloc_usable_size(block), bytes));
		free(block);
	}
	return moved;
}

void *huge_pages_calloc(size_t count, size_t item_size)
{
	size_t bytes;
	if (__builtin_mul_overflow(count, item_size, &bytes))
		return NULL;
	void *block = is_large(bytes) ? advised(calloc(padded(bytes), 1), padded(bytes))
				      : calloc(bytes, 1);
	// calloc() leaves new pages untouched. A hash table reads a page before it writes it,
	// which then takes two faults, and the second interrupts every other thread.
	size_t page_bytes = (size_t)getpagesize();
	for (size_t offset = 0; block && offset < bytes; offset += page_bytes)
		((volatile char *)block)[offset] = 0;
	return block;
}

void huge_pages_prepare_heap(void)
{
#ifdef M_TOP_PAD
	enum { RESERVE_BYTES = 32 << 20, DEFAULT_PAD_BYTES = 128 << 10, SMALL_RUN_BYTES = 1 << 20 };
	mallopt(M_MMAP_THRESHOLD, HUGE_PAGE_BYTES);
	mallopt(M_TRIM_THRESHOLD, 2 * RESERVE_BYTES);
	char *start = sbrk(0);
	mallopt(M_TOP_PAD, RESERVE_BYTES);
	void *volatile growth = malloc(SMALL_RUN_BYTES);
	free(growth);
	mallopt(M_TOP_PAD, DEFAULT_PAD_BYTES);
	// A run that needs little memory should not pay for clearing a huge page.
	if ((char *)sbrk(0) - start >= RESERVE_BYTES)
		advised(start + SMALL_RUN_BYTES,
			(size_t)((char *)sbrk(0) - start) - SMALL_RUN_BYTES);
#endif
}
