// From a module's DWARF to functions, inlined calls and lines in its index.
#ifndef SYMFOLD_SYMBOLS_DWARF_DWARF_INDEX_H
#define SYMFOLD_SYMBOLS_DWARF_DWARF_INDEX_H

#include "symbols/dwarf/container.h"
#include "symbols/dwarf/split_places.h"
#include "symbols/index/intervals.h"
#include "symbols/index/symbol_list.h"

struct dwarf_source {
	struct container file;
	struct container alternate, package; // zeroed where there is none
	struct split_places places;
	const intervals *code;	    // the executable sections, disjoint
	const symbol_list *symbols; // sorted
	unsigned jobs;		    // as for workers_count()
};

// Reads only the units that hold a wanted address. After a damaged unit it goes on
// where it can, and then gives that unit's error. Lists the split units that were
// not found, as split_list_unit() does.
MUST_USE struct symfold_error *dwarf_index(const struct dwarf_source *source,
					   struct index_builder *builder,
					   struct buffer *missing_units);

#endif
