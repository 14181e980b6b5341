// Memory for things that die together. A zeroed arena is empty, and what it
// hands out never moves.
#ifndef SYMFOLD_BASE_ARENA_H
#define SYMFOLD_BASE_ARENA_H

#include "base/bytes.h"
#include "base/error.h"

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left, block_size;
};

void arena_deinit(struct arena *arena);
// Uninitialised and aligned to 8 bytes; NULL when memory runs out.
void *arena_allocate(struct arena *arena, size_t size);
// A NUL-terminated copy.
MUST_USE struct symfold_error *arena_copy(struct arena *arena, struct bytes view, const char **out);
MUST_USE PRINTF_LIKE(3) struct symfold_error *arena_printf(struct arena *arena, const char **out,
							   const char *format, ...);

#endif
