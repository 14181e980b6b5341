// An ELF file's loadable segments, which turn the file offsets that perf records
// into the virtual addresses that symbols use.
#ifndef SYMFOLD_SYMBOLS_INDEX_SEGMENTS_H
#define SYMFOLD_SYMBOLS_INDEX_SEGMENTS_H

#include "base/error.h"

enum { SEGMENTS_MOST = 32 };

struct segment {
	uint64_t address, offset, size;
	bool executable;
};

struct segment_table {
	struct segment items[SEGMENTS_MOST];
	uint32_t count;
	// False for a separate debug file, whose offsets are not the binary's.
	bool offsets_known;
};

// Fits the table to an executable mapping. Its offsets are unknown for a debug file, and wrong for
// a copy that patchelf has laid out anew; then the mapping is matched to the one executable segment
// of its size. The error says why that cannot be done.
MUST_USE struct symfold_error *segment_table_place(struct segment_table *table, uint64_t map_offset,
						   uint64_t map_size);
// Whether the mapping has any bytes of a segment.
bool segment_table_overlaps(const struct segment_table *table, uint64_t map_offset,
			    uint64_t map_size);
// Whether a loader would map the table's code exactly so.
bool segment_table_is_mapped_as(const struct segment_table *table, uint64_t map_offset,
				uint64_t map_size);
// UINT64_MAX for an empty table.
uint64_t segment_table_lowest_address(const struct segment_table *table);

// False if no segment holds `offset`, or the offsets are not known.
bool segment_table_address(const struct segment_table *table, uint64_t offset, uint64_t *out);

// A code digest tells apart files that have one build id. Its upper half stands for the address and
// size of .text, and its lower half for the content, which a debug file lacks. Zero is unknown.
static inline bool code_digests_differ(uint64_t a, uint64_t b)
{
	return a && b && (a >> 32 != b >> 32 || ((uint32_t)a && (uint32_t)b && a != b));
}

#endif
