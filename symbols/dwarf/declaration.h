// For a detailed index: a function's name as other symbolizers take it from DWARF, and where it
// is declared. Each fact comes from the first entry to have it, along the chain of origins.
#ifndef SYMFOLD_SYMBOLS_DWARF_DECLARATION_H
#define SYMFOLD_SYMBOLS_DWARF_DECLARATION_H

#include "symbols/dwarf/entry.h"

struct declaration {
	struct bytes name; // the linkage name, or else the plain one with no scope
	bool has_linkage_name;
	// The file's number counts in the line program of this unit, which is NULL if there is
	// none.
	const struct unit *file_unit;
	uint64_t file, line;
};

// Zeroed, it is empty. It serves one unit, and the files that its entries refer to.
struct declarations {
	struct map known; // an entry's offset, with two bits for its file, to a position
	VECTOR(struct declaration) list;
};

void declarations_deinit(struct declarations *declarations);
MUST_USE struct symfold_error *declarations_get(struct declarations *declarations,
						const struct unit *unit, struct debug_file *file,
						uint64_t offset, struct declaration *out);

#endif
