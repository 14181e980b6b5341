// The wanted code of a unit for which no function has been found yet. Once there is none, the
// walk can stop, which spares it most of a C++ unit: the declarations and the abstract functions.
#ifndef SYMFOLD_SYMBOLS_DWARF_GAPS_H
#define SYMFOLD_SYMBOLS_DWARF_GAPS_H

#include "symbols/index/intervals.h"
#include "symbols/index/symbol_list.h"

// Set the first two members and zero the rest.
struct gaps {
	const struct index_builder *builder; // which says what is wanted
	const symbol_list *symbols;	     // which tell padding from code
	intervals open;			     // disjoint
	intervals filled;		     // not yet taken from `open`
};

void gaps_deinit(struct gaps *gaps);
// `*overlaps_out` tells whether the unit's ranges overlap one another.
MUST_USE struct symfold_error *gaps_open(struct gaps *gaps, const intervals *extent,
					 bool *overlaps_out);
// Takes the ranges of a function.
MUST_USE struct symfold_error *gaps_fill(struct gaps *gaps, const intervals *ranges);
// Brings `open` up to date. Unless `is_forced`, it waits until enough has been filled to make
// that worth its time.
MUST_USE struct symfold_error *gaps_settle(struct gaps *gaps, bool is_forced);

#endif
