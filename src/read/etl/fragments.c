#include "read/etl/fragments.h"

void fragments_deinit(struct fragments *fragments)
{
	vector_deinit(&fragments->items);
	table_deinit(&fragments->table);
	arena_deinit(&fragments->arena);
	vector_deinit(&fragments->key_lives);
	map_deinit(&fragments->open_keys[false]);
	map_deinit(&fragments->open_keys[true]);
}

static struct symfold_error *too_many(void)
{
	return error_create(ERROR_LIMIT, "too many distinct stacks");
}

struct symfold_error *fragments_add(struct fragments *fragments, const struct raw_fragment *raw,
				    fragment_ref *out)
{
	struct fragment fragment = {.hash = raw->hash, .depth = raw->depth};
	*out = 0;
	if (!fragment.depth)
		return NULL;
	TABLE_FOR_EACH_MATCH(index, &fragments->table, fragment.hash.low) {
		struct hash128 known = fragments->items.items[index].hash;
		if (known.low == fragment.hash.low && known.high == fragment.hash.high) {
			*out = index + 1;
			return NULL;
		}
	}
	if (fragments->items.count >= INT32_MAX)
		return too_many();
	uint64_t *copy = arena_allocate(&fragments->arena, fragment.depth * sizeof(*copy));
	if (!copy)
		return error_no_memory();
	for (size_t i = 0; i < fragment.depth; i++)
		copy[i] = raw_fragment_address(raw, i);
	while (fragment.kernel_depth < fragment.depth &&
	       copy[fragment.kernel_depth] >= fragments->kernel_start)
		fragment.kernel_depth++;
	fragment.addresses = copy;
	TRY(vector_push(&fragments->items, fragment));
	*out = (uint32_t)fragments->items.count;
	return table_insert(&fragments->table, fragment.hash.low, *out - 1);
}

struct symfold_error *fragments_use_key(struct fragments *fragments, uint64_t key, bool in_kernel,
					fragment_ref *out)
{
	size_t life = map_find_id(&fragments->open_keys[in_kernel], key);
	if (life == NO_ID) {
		life = fragments->key_lives.count;
		if (life >= INT32_MAX)
			return too_many();
		TRY(vector_push(&fragments->key_lives, 0));
		TRY(map_set(&fragments->open_keys[in_kernel], key, life));
	}
	*out = UINT32_C(1) << FRAGMENT_KEYED_BIT | (uint32_t)life;
	return NULL;
}

struct symfold_error *fragments_define_key(struct fragments *fragments, uint64_t key,
					   const struct raw_fragment *raw)
{
	struct map *open = &fragments->open_keys[fragments_end_in_kernel(fragments, raw)];
	uint32_t life = map_find_id(open, key);
	if (life == NO_ID)
		return NULL;
	map_remove(open, key);
	return fragments_add(fragments, raw, &fragments->key_lives.items[life]);
}

size_t fragments_undefined_keys(const struct fragments *fragments)
{
	return fragments->open_keys[false].entries.count + fragments->open_keys[true].entries.count;
}
