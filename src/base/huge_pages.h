// Allocates large arrays in huge pages, where the kernel gives them on request. Filling an array
// then takes one page fault for 2 MiB in place of 512, and random access misses the TLB far less.
// Smaller blocks are malloc's own. Release either kind with free().
#ifndef SYMFOLD_BASE_HUGE_PAGES_H
#define SYMFOLD_BASE_HUGE_PAGES_H

#include "base/error.h"

void *huge_pages_realloc(void *block, size_t bytes);
void *huge_pages_calloc(size_t count, size_t item_size);

// For a program, never a library, that is about to fill the heap: puts the heap's next 32 MiB in
// huge pages, and keeps malloc from giving them back only to fault them in again.
void huge_pages_prepare_heap(void);

// ALLOCATE for an array that may be large, and of which most will be written.
#define ALLOCATE_LARGE(pointer, count)                                                             \
	(((pointer) = huge_pages_calloc(MAX_OF((size_t)(count), 1), sizeof(*(pointer))))           \
		 ? NULL                                                                            \
		 : error_no_memory())

#endif
