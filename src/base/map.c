#include "base/map.h"

void map_deinit(struct map *map)
{
	vector_deinit(&map->entries);
	table_deinit(&map->table);
}

struct symfold_error *map_slot(struct map *map, uint64_t key, uint64_t **out)
{
	*out = map_find(map, key);
	if (*out)
		return NULL;
	TRY(vector_reserve(&map->entries, 1));
	TRY(table_insert(&map->table, hash_u64(key), map->entries.count));
	map->entries.items[map->entries.count++] = (struct map_entry){.key = key};
	*out = &vector_last(&map->entries)->value;
	return NULL;
}

struct symfold_error *map_set(struct map *map, uint64_t key, uint64_t value)
{
	uint64_t *slot;
	TRY(map_slot(map, key, &slot));
	*slot = value;
	return NULL;
}

void map_remove(struct map *map, uint64_t key)
{
	TABLE_FOR_EACH_MATCH(id, &map->table, hash_u64(key)) {
		if (map->entries.items[id].key != key)
			continue;
		table_remove(&map->table, hash_u64(key), id);
		// The last entry fills the gap, so its slot must follow it.
		uint32_t last = (uint32_t)--map->entries.count;
		if (id == last)
			return;
		map->entries.items[id] = map->entries.items[last];
		uint32_t position = (uint32_t)hash_u64(map->entries.items[id].key);
		while (map->table.slots[position & map->table.mask].id_plus_one != last + 1)
			position++;
		map->table.slots[position & map->table.mask].id_plus_one = id + 1;
		return;
	}
}
