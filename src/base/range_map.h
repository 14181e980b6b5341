// Disjoint half-open ranges, each with a 32-bit value. A new range replaces
// whatever it overlaps. A zeroed map is empty.
#ifndef SYMFOLD_BASE_RANGE_MAP_H
#define SYMFOLD_BASE_RANGE_MAP_H

#include "base/vector.h"

struct range {
	uint64_t start, end;
	uint32_t value;
};

typedef VECTOR(struct range) range_block;

// Sorted blocks of bounded size, so that an insertion moves little.
struct range_map {
	VECTOR(range_block) blocks;
};

void range_map_deinit(struct range_map *map);
// `out` must be empty.
MUST_USE struct symfold_error *range_map_copy(const struct range_map *map, struct range_map *out);
MUST_USE struct symfold_error *range_map_set(struct range_map *map, struct range range);
MUST_USE struct symfold_error *range_map_clear(struct range_map *map, uint64_t start, uint64_t end);
// The first range that ends after `address`, or NULL. Valid until the map next changes.
const struct range *range_map_next(const struct range_map *map, uint64_t address);

static inline const struct range *range_map_find(const struct range_map *map, uint64_t address)
{
	const struct range *range = range_map_next(map, address);
	return range && range->start <= address ? range : NULL;
}

static inline bool range_map_overlaps(const struct range_map *map, uint64_t start, uint64_t end)
{
	const struct range *range = range_map_next(map, start);
	return range && range->start < end;
}

#endif
