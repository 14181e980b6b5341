#include "base/string_pool.h"

#include "base/hash.h"

void string_pool_deinit(struct string_pool *pool)
{
	vector_deinit(&pool->strings);
	table_deinit(&pool->table);
	arena_deinit(&pool->arena);
}

static uint32_t find_hashed(const struct string_pool *pool, struct bytes text, uint64_t hash)
{
	if (!text.size)
		return 0;
	TABLE_FOR_EACH_MATCH(id, &pool->table, hash) {
		if (bytes_equal(string_pool_bytes(pool, id), text))
			return id;
	}
	return NO_ID;
}

uint32_t string_pool_find(const struct string_pool *pool, struct bytes text)
{
	return find_hashed(pool, text, hash_bytes(text, 0));
}

struct symfold_error *string_pool_intern(struct string_pool *pool, struct bytes text, uint32_t *out)
{
	uint64_t hash = hash_bytes(text, 0);
	*out = find_hashed(pool, text, hash);
	if (*out != NO_ID)
		return NULL;

	const char *copy;
	TRY(arena_copy(&pool->arena, text, &copy));
	TRY(vector_reserve(&pool->strings, 1));
	TRY(table_insert(&pool->table, hash, string_pool_count(pool)));
	pool->strings.items[pool->strings.count++] = bytes_of(copy, text.size);
	*out = (uint32_t)pool->strings.count;
	return NULL;
}

struct symfold_error *string_pool_keep(struct string_pool *pool, const char *text, const char **out)
{
	uint32_t id;
	TRY(string_pool_intern(pool, bytes_of_string(text), &id));
	*out = string_pool_text(pool, id);
	return NULL;
}
