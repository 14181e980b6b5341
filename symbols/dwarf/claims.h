// Settles which unit describes a function's code, where several do. GNU ld points the DWARF of a
// discarded copy at the copy that it kept, whose inlined calls may be others and whose functions
// may lie in another order. So the first unit wins.
#ifndef SYMFOLD_SYMBOLS_DWARF_CLAIMS_H
#define SYMFOLD_SYMBOLS_DWARF_CLAIMS_H

#include "base/map.h"
#include "symbols/index/intervals.h"
#include "symbols/index/symbol_list.h"

// What was read from one unit, before it is known which of its functions come first.
struct unit_code {
	struct index_builder *builder; // with its scopes, lines and sources, but no ranges
	intervals extent;
	u64_vector function_starts;
	// The value is a scope of `builder`, and the priority is a position in `function_starts`.
	intervals function_ranges, call_ranges;
};

// Set the first two members and zero the rest.
struct claims {
	struct index_builder *builder; // of the module
	const symbol_list *symbols;
	// Both by the address where code starts.
	struct map foreseen; // to the offset of the first unit
	struct map settled;
};

void unit_code_deinit(struct unit_code *code);
void claims_deinit(struct claims *claims);
// Call it for all the units in order, before any is read.
MUST_USE struct symfold_error *claims_foresee(struct claims *claims, uint64_t unit_offset,
					      const intervals *extent);
// Whether an earlier unit is sure to win the function at `start`, which saves reading its inlined
// calls. Other threads may ask this while units are added.
bool claims_is_lost(const struct claims *claims, uint64_t unit_offset, uint64_t start);
// Adds to the module's builder what the unit has won. Call it for the units in order.
MUST_USE struct symfold_error *claims_add_unit(struct claims *claims, const struct unit_code *code);

#endif
