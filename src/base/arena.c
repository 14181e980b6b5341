#include "base/arena.h"

#include "base/buffer.h"

enum { FIRST_BLOCK_BYTES = 4096, LARGEST_BLOCK_BYTES = 1 << 20, ALIGNMENT = 8 };

struct arena_block {
	struct arena_block *previous;
	_Alignas(ALIGNMENT) char data[];
};

void arena_deinit(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;
		arena->blocks = block->previous;
		free(block);
	}
	*arena = (struct arena){0};
}

void *arena_allocate(struct arena *arena, size_t size)
{
	if (size > PTRDIFF_MAX / 2)
		return NULL;
	size = (MAX_OF(size, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (size > arena->left) {
		arena->block_size =
			MIN_OF(2 * arena->block_size + FIRST_BLOCK_BYTES, LARGEST_BLOCK_BYTES);
		size_t capacity = MAX_OF(size, arena->block_size);
		struct arena_block *block = malloc(sizeof(*block) + capacity);
		if (!block)
			return NULL;
		block->previous = arena->blocks;
		arena->blocks = block;
		arena->next = block->data;
		arena->left = capacity;
	}
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

struct symfold_error *arena_copy(struct arena *arena, struct bytes view, const char **out)
{
	char *copy = arena_allocate(arena, view.size + 1);
	if (!copy)
		return error_no_memory();
	if (view.size)
		memcpy(copy, view.data, view.size);
	copy[view.size] = '\0';
	*out = copy;
	return NULL;
}

struct symfold_error *arena_printf(struct arena *arena, const char **out, const char *format, ...)
{
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	TRY(buffer_check(&text));
	return arena_copy(arena, buffer_bytes(&text), out);
}
