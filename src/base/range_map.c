#include "base/range_map.h"

enum { BLOCK_RANGES = 128 };

struct position {
	size_t block, index;
};

void range_map_deinit(struct range_map *map)
{
	VECTOR_FOR_EACH(block, &map->blocks)
		vector_deinit(block);
	vector_deinit(&map->blocks);
}

struct symfold_error *range_map_copy(const struct range_map *map, struct range_map *out)
{
	TRY(vector_resize(&out->blocks, map->blocks.count));
	for (size_t i = 0; i < map->blocks.count; i++) {
		const range_block *block = &map->blocks.items[i];
		TRY(vector_append(&out->blocks.items[i], block->items, block->count));
	}
	return NULL;
}

// Where the first range that ends after `address` is; past the last block if none does.
static struct position locate(const struct range_map *map, uint64_t address)
{
	struct position at = {
		VECTOR_PARTITION(block, &map->blocks, vector_last(block)->end <= address)};
	if (at.block < map->blocks.count)
		at.index = VECTOR_PARTITION(range, &map->blocks.items[at.block],
					    range->end <= address);
	return at;
}

const struct range *range_map_next(const struct range_map *map, uint64_t address)
{
	struct position at = locate(map, address);
	return at.block < map->blocks.count ? &map->blocks.items[at.block].items[at.index] : NULL;
}

// Adds a block that holds a copy of `count` ranges.
static struct symfold_error *add_block(struct range_map *map, size_t index,
				       const struct range *ranges, size_t count)
{
	range_block block = {0};
	TRY(vector_reserve(&map->blocks, 1));
	TRY(vector_append(&block, ranges, count));
	range_block *slot = &map->blocks.items[index];
	memmove(slot + 1, slot, (map->blocks.count++ - index) * sizeof(*slot));
	*slot = block;
	return NULL;
}

// `range` must overlap nothing.
static struct symfold_error *insert(struct range_map *map, struct range range)
{
	if (!map->blocks.count)
		return add_block(map, 0, &range, 1);
	struct position at = locate(map, range.start);
	if (at.block == map->blocks.count) {
		at.block--;
		at.index = map->blocks.items[at.block].count;
	}
	range_block *block = &map->blocks.items[at.block];
	TRY(vector_reserve(block, 1));
	struct range *slot = &block->items[at.index];
	memmove(slot + 1, slot, (block->count++ - at.index) * sizeof(*slot));
	*slot = range;
	if (block->count < BLOCK_RANGES)
		return NULL;

	size_t half = block->count / 2;
	TRY(add_block(map, at.block + 1, block->items + half, block->count - half));
	map->blocks.items[at.block].count = half;
	return NULL;
}

static void erase(struct range_map *map, struct position at)
{
	range_block *block = &map->blocks.items[at.block];
	struct range *slot = &block->items[at.index];
	memmove(slot, slot + 1, (--block->count - at.index) * sizeof(*slot));
	if (block->count)
		return;
	vector_deinit(block);
	memmove(block, block + 1, (--map->blocks.count - at.block) * sizeof(*block));
}

struct symfold_error *range_map_clear(struct range_map *map, uint64_t start, uint64_t end)
{
	while (start < end) {
		struct position at = locate(map, start);
		if (at.block == map->blocks.count)
			break;
		struct range *range = &map->blocks.items[at.block].items[at.index];
		struct range whole = *range;
		if (whole.start >= end)
			break;
		if (whole.start < start) {
			range->end = start;
			if (whole.end > end)
				return insert(map, (struct range){end, whole.end, whole.value});
		} else if (whole.end > end) {
			range->start = end;
		} else {
			erase(map, at);
		}
	}
	return NULL;
}

struct symfold_error *range_map_set(struct range_map *map, struct range range)
{
	if (range.start >= range.end)
		return NULL;
	TRY(range_map_clear(map, range.start, range.end));
	return insert(map, range);
}
