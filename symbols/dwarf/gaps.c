#include "symbols/dwarf/gaps.h"

void gaps_deinit(struct gaps *gaps)
{
	vector_deinit(&gaps->open);
	vector_deinit(&gaps->filled);
}

struct symfold_error *gaps_open(struct gaps *gaps, const intervals *extent, bool *overlaps_out)
{
	TRY(vector_append(&gaps->open, extent->items, extent->count));
	TRY(intervals_sort(&gaps->open));
	*overlaps_out = false;
	for (size_t i = 1; i < gaps->open.count; i++)
		*overlaps_out |= gaps->open.items[i].start < gaps->open.items[i - 1].end;
	return intervals_make_disjoint(&gaps->open);
}

struct symfold_error *gaps_fill(struct gaps *gaps, const intervals *ranges)
{
	return vector_append(&gaps->filled, ranges->items, ranges->count);
}

static bool is_padding(const symbol_list *symbols, uint64_t start, uint64_t end)
{
	return symbol_list_is_padding(symbols, start) &&
	       symbol_list_before(symbols, start) == symbol_list_before(symbols, end - 1);
}

static struct symfold_error *keep_open(struct gaps *gaps, uint64_t start, uint64_t end)
{
	if (!index_builder_wants(gaps->builder, start, end) ||
	    is_padding(gaps->symbols, start, end))
		return NULL;
	return vector_push(&gaps->open, (struct interval){.start = start, .end = end});
}

struct symfold_error *gaps_settle(struct gaps *gaps, bool is_forced)
{
	// Each gap needs a range of its own.
	if (!is_forced && gaps->filled.count < gaps->open.count)
		return NULL;
	const intervals *filled = &gaps->filled;
	TRY(intervals_make_disjoint(&gaps->filled));
	SCOPED_VALUE(vector_deinit) intervals earlier = gaps->open;
	gaps->open = (intervals){0};
	VECTOR_FOR_EACH(gap, &earlier) {
		uint64_t start = gap->start;
		for (size_t i = intervals_next(filled, start);
		     i < filled->count && filled->items[i].start < gap->end; i++) {
			TRY(keep_open(gaps, start, filled->items[i].start));
			start = filled->items[i].end;
		}
		TRY(keep_open(gaps, start, gap->end));
	}
	gaps->filled.count = 0;
	return NULL;
}
