#include "symbols/breakpad/inline_ranges.h"

struct nesting {
	struct index_builder *builder;
	uint64_t *work_left;
	// From addresses to scopes: one level up, and at the depth being added.
	struct range_map parents, level;
	uint64_t level_end;
};

static void nesting_deinit(struct nesting *nesting)
{
	range_map_deinit(&nesting->parents);
	range_map_deinit(&nesting->level);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct inline_range *a = left, *b = right;
	return COMPARE(a->depth, b->depth) ?: COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

// One range may run on from one parent into the next.
static struct symfold_error *add_range(struct nesting *nesting, const struct inline_range *range)
{
	for (uint64_t start = MAX_OF(range->start, nesting->level_end); start < range->end;) {
		const struct range *parent = range_map_next(&nesting->parents, start);
		if (!parent || parent->start >= range->end)
			break;
		if (!(*nesting->work_left)--)
			return error_create(ERROR_LIMIT,
					    "the Breakpad file's inlined calls overlap too often");
		struct range piece = {MAX_OF(start, parent->start),
				      MIN_OF(range->end, parent->end)};
		struct index_scope scope = range->call;
		scope.parent = parent->value;
		TRY(index_builder_scope(nesting->builder, scope, &piece.value));
		TRY(index_builder_add_range(nesting->builder, piece.value, piece.start, piece.end));
		TRY(range_map_set(&nesting->level, piece));
		start = nesting->level_end = piece.end;
	}
	return NULL;
}

struct symfold_error *inline_ranges_index(inline_ranges *ranges, const struct range_map *function,
					  struct index_builder *builder, uint64_t *work_left)
{
	if (!ranges->count)
		return NULL;
	SCOPED_VALUE(nesting_deinit) struct nesting nesting = {builder, work_left};
	TRY(range_map_copy(function, &nesting.parents));
	vector_sort(ranges, compare_ranges);
	uint32_t depth = 0;
	VECTOR_FOR_EACH(range, ranges) {
		if (range->depth == depth + 1) {
			range_map_deinit(&nesting.parents);
			nesting = (struct nesting){builder, work_left, .parents = nesting.level};
			depth++;
		}
		if (range->depth == depth)
			TRY(add_range(&nesting, range));
	}
	return NULL;
}
