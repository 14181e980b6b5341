// Interned byte strings: equal strings share one dense 32-bit id. A zeroed pool
// is empty, and id 0 is always the empty string. Strings never move, and each
// is followed by a NUL.
#ifndef SYMFOLD_BASE_STRING_POOL_H
#define SYMFOLD_BASE_STRING_POOL_H

#include "base/arena.h"
#include "base/table.h"
#include "base/vector.h"

struct string_pool {
	VECTOR(struct bytes) strings; // id 1 is the first
	struct table table;
	struct arena arena;
};

void string_pool_deinit(struct string_pool *pool);
MUST_USE struct symfold_error *string_pool_intern(struct string_pool *pool, struct bytes text,
						  uint32_t *out);
// The same, giving the pool's copy.
MUST_USE struct symfold_error *string_pool_keep(struct string_pool *pool, const char *text,
						const char **out);
// NO_ID if absent.
uint32_t string_pool_find(const struct string_pool *pool, struct bytes text);

// One more than the largest id.
static inline size_t string_pool_count(const struct string_pool *pool)
{
	return pool->strings.count + 1;
}

static inline struct bytes string_pool_bytes(const struct string_pool *pool, uint32_t id)
{
	return id ? pool->strings.items[id - 1] : BYTES_LITERAL("");
}

static inline const char *string_pool_text(const struct string_pool *pool, uint32_t id)
{
	return (const char *)string_pool_bytes(pool, id).data;
}

#endif
