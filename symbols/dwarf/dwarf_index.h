// From a module's DWARF to functions, inlined calls and lines in its index.
#ifndef SYMFOLD_SYMBOLS_DWARF_DWARF_INDEX_H
#define SYMFOLD_SYMBOLS_DWARF_DWARF_INDEX_H

#include "symbols/elf/symbol_table.h"
#include "symbols/indexer/request.h"

struct dwarf_source {
	const struct indexer_request *request;
	struct elf_file *file;
	struct elf_file *alternate;	    // or NULL
	const struct symbol_table *symbols; // sorted
};

// Reads only the units that hold a wanted address. After a damaged unit it goes on
// where it can, and then gives that unit's error. Lists the split units that were
// not found, as split_list_unit() does.
MUST_USE struct symfold_error *dwarf_index(const struct dwarf_source *source,
					   struct index_builder *builder,
					   struct buffer *missing_units);

#endif
