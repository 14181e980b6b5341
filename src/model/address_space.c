#include "model/address_space.h"

void address_space_deinit(struct address_space *space)
{
	for (size_t layer = 0; layer < LAYER_COUNT; layer++)
		range_map_deinit(&space->layers[layer]);
}

struct symfold_error *address_space_add(struct address_space *space, enum region_layer layer,
					const region_vector *regions, uint32_t region)
{
	const struct region *added = &regions->items[region];
	struct range_map *map = &space->layers[layer];
	for (const struct range *old = range_map_next(map, added->start);
	     old && old->start < added->end; old = range_map_next(map, old->end)) {
		if (!region_agrees(&regions->items[old->value], added)) {
			space->version++;
			break;
		}
	}
	return range_map_set(map, (struct range){added->start, added->end, region});
}

struct symfold_error *address_space_remove(struct address_space *space, enum region_layer layer,
					   uint64_t start, uint64_t end)
{
	space->version++;
	return range_map_clear(&space->layers[layer], start, end);
}
