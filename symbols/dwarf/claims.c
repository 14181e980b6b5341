#include "symbols/dwarf/claims.h"

// Who was first to describe the code that starts at an address. After a function, later ones
// count without their calls, so that folded code is noticed. After a unit, none counts.
enum claim { CLAIM_NONE, CLAIM_FUNCTION, CLAIM_UNIT };

void unit_code_deinit(struct unit_code *code)
{
	index_builder_destroy(TAKE(code->builder));
	vector_deinit(&code->extent);
	vector_deinit(&code->function_starts);
	vector_deinit(&code->function_ranges);
	vector_deinit(&code->call_ranges);
}

void claims_deinit(struct claims *claims)
{
	map_deinit(&claims->foreseen);
	map_deinit(&claims->settled);
}

// Whether the range is one wanted function's. Of a longer one, the first function
// may have gone unread, and nothing is known.
static bool is_one_function(const struct claims *claims, const struct interval *range)
{
	const struct index_symbol *symbol = symbol_list_before(claims->symbols, range->start);
	return symbol && symbol->start == range->start &&
	       symbol->size == range->end - range->start &&
	       index_builder_wants(claims->builder, range->start, range->end);
}

static struct symfold_error *claim_extent(const struct claims *claims, const intervals *extent,
					  struct map *map, uint64_t value)
{
	VECTOR_FOR_EACH(range, extent) {
		if (is_one_function(claims, range) && !map_find(map, range->start))
			TRY(map_set(map, range->start, value));
	}
	return NULL;
}

struct symfold_error *claims_foresee(struct claims *claims, uint64_t unit_offset,
				     const intervals *extent)
{
	return claim_extent(claims, extent, &claims->foreseen, unit_offset);
}

bool claims_is_lost(const struct claims *claims, uint64_t unit_offset, uint64_t start)
{
	const uint64_t *first = map_find(&claims->foreseen, start);
	return first && *first < unit_offset;
}

struct symfold_error *claims_add_unit(struct claims *claims, const struct unit_code *code)
{
	SCOPED_VALUE(vector_deinit) u32_vector scopes = {0};
	SCOPED_VALUE(vector_deinit) u32_vector earlier_claims = {0}; // of each function
	TRY(index_builder_merge(claims->builder, code->builder, &scopes));
	VECTOR_FOR_EACH(start, &code->function_starts) {
		uint64_t *claim;
		TRY(map_slot(&claims->settled, *start, &claim));
		TRY(vector_push(&earlier_claims, *claim));
		*claim = *claim ?: CLAIM_FUNCTION;
	}
	VECTOR_FOR_EACH(range, &code->function_ranges) {
		if (earlier_claims.items[range->priority] != CLAIM_UNIT)
			TRY(index_builder_add_range(claims->builder, scopes.items[range->value],
						    range->start, range->end));
	}
	VECTOR_FOR_EACH(range, &code->call_ranges) {
		if (earlier_claims.items[range->priority] == CLAIM_NONE)
			TRY(index_builder_add_range(claims->builder, scopes.items[range->value],
						    range->start, range->end));
	}
	return claim_extent(claims, &code->extent, &claims->settled, CLAIM_UNIT);
}
