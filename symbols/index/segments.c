#include "symbols/index/segments.h"

#include <inttypes.h>

// The recording machine's page size is not recorded, so each usual one is tried.
static const uint64_t page_sizes[] = {4 << 10, 16 << 10, 64 << 10};

static uint64_t end_of(const struct segment *segment)
{
	return saturating_add(segment->address, segment->size);
}

static bool fills_pages(uint64_t start, uint64_t end, uint64_t page_size, uint64_t map_size)
{
	uint64_t used = end - (start - start % page_size);
	return map_size % page_size == 0 && used <= map_size && map_size - used < page_size;
}

// A loader first maps the whole program as its lowest segment, and perf sees only that. Where the
// code comes first, as with gold, its mapping is therefore as large as the program.
static bool fills_mapping(const struct segment_table *table, const struct segment *segment,
			  uint64_t page_size, uint64_t map_offset, uint64_t map_size)
{
	if (!segment->executable || map_offset % page_size)
		return false;
	if (fills_pages(segment->address, end_of(segment), page_size, map_size))
		return true;
	uint64_t end = 0;
	for (uint32_t i = 0; i < table->count; i++) {
		if (table->items[i].address < segment->address)
			return false;
		end = MAX_OF(end, end_of(&table->items[i]));
	}
	// A binary's table has sizes in the file, which leave out .bss.
	return !map_offset &&
	       (table->offsets_known ? end - segment->address <= map_size
				     : fills_pages(segment->address, end, page_size, map_size));
}

// The number of ways in which the mapping can be one whole segment, and the last of them.
static unsigned match_by_size(const struct segment_table *table, uint64_t map_offset,
			      uint64_t map_size, struct segment *out)
{
	unsigned matches = 0;
	for (const struct segment *segment = table->items; segment < table->items + table->count;
	     segment++) {
		for (size_t i = 0; i < ARRAY_LENGTH(page_sizes); i++) {
			uint64_t offset = map_offset + segment->address % page_sizes[i];
			if (!fills_mapping(table, segment, page_sizes[i], map_offset, map_size) ||
			    (matches && out->address == segment->address && out->offset == offset))
				continue;
			*out = *segment;
			out->offset = offset;
			matches++;
		}
	}
	return matches;
}

bool segment_table_is_mapped_as(const struct segment_table *table, uint64_t map_offset,
				uint64_t map_size)
{
	for (const struct segment *segment = table->items; segment < table->items + table->count;
	     segment++) {
		for (size_t i = 0; i < ARRAY_LENGTH(page_sizes); i++) {
			if (fills_mapping(table, segment, page_sizes[i], map_offset, map_size) &&
			    (!table->offsets_known ||
			     segment->offset == map_offset + segment->address % page_sizes[i]))
				return true;
		}
	}
	return false;
}

static bool overlaps(const struct segment *segment, uint64_t map_offset, uint64_t map_size)
{
	return segment->offset < saturating_add(map_offset, map_size) &&
	       map_offset < saturating_add(segment->offset, segment->size);
}

bool segment_table_overlaps(const struct segment_table *table, uint64_t map_offset,
			    uint64_t map_size)
{
	for (uint32_t i = 0; i < table->count; i++) {
		if (overlaps(&table->items[i], map_offset, map_size))
			return true;
	}
	return false;
}

struct symfold_error *segment_table_place(struct segment_table *table, uint64_t map_offset,
					  uint64_t map_size)
{
	if (table->offsets_known && segment_table_is_mapped_as(table, map_offset, map_size))
		return NULL;
	struct segment placed = {0};
	unsigned matches = match_by_size(table, map_offset, map_size, &placed);
	if (matches == 1) {
		*table = (struct segment_table){
			.items = {placed}, .count = 1, .offsets_known = true};
		return NULL;
	}
	// A process may have split the mapping, or a profiler may have merged several.
	if (table->offsets_known)
		return NULL;
	return error_create(ERROR_NOT_FOUND,
			    "only a debug file was found, and the mapping of %" PRIu64
			    " bytes fits %s; the binary is needed too",
			    map_size,
			    matches ? "its code in several ways" : "none of its segments");
}

uint64_t segment_table_lowest_address(const struct segment_table *table)
{
	uint64_t lowest = UINT64_MAX;
	for (uint32_t i = 0; i < table->count; i++)
		lowest = MIN_OF(lowest, table->items[i].address);
	return lowest;
}

bool segment_table_address(const struct segment_table *table, uint64_t offset, uint64_t *out)
{
	for (uint32_t i = 0; table->offsets_known && i < table->count; i++) {
		const struct segment *segment = &table->items[i];
		if (offset >= segment->offset && offset - segment->offset < segment->size) {
			*out = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}
