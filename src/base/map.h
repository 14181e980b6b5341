// A map from 64-bit keys to 64-bit values. A zeroed map is empty. Its entries
// can be walked, and stay in insertion order until one is removed.
#ifndef SYMFOLD_BASE_MAP_H
#define SYMFOLD_BASE_MAP_H

#include "base/hash.h"
#include "base/table.h"
#include "base/vector.h"

struct map_entry {
	uint64_t key, value;
};

struct map {
	VECTOR(struct map_entry) entries;
	struct table table;
};

void map_deinit(struct map *map);
MUST_USE struct symfold_error *map_set(struct map *map, uint64_t key, uint64_t value);
// The key's value, which starts as 0. Valid until the map next changes.
MUST_USE struct symfold_error *map_slot(struct map *map, uint64_t key, uint64_t **out);
void map_remove(struct map *map, uint64_t key);

// NULL if absent. Valid until the map next changes.
static inline uint64_t *map_find(const struct map *map, uint64_t key)
{
	TABLE_FOR_EACH_MATCH(id, &map->table, hash_u64(key)) {
		if (map->entries.items[id].key == key)
			return &map->entries.items[id].value;
	}
	return NULL;
}

// For maps whose values are 32-bit ids: NO_ID if absent.
static inline uint32_t map_find_id(const struct map *map, uint64_t key)
{
	const uint64_t *value = map_find(map, key);
	return value ? (uint32_t)*value : NO_ID;
}

static inline uint64_t map_key(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

#endif
