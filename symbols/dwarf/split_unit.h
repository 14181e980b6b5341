// Split DWARF: finds the unit that a skeleton stands for, in a package (.dwp) or
// in its own file (.dwo). dwarf/split_places.h lists the places.
#ifndef SYMFOLD_SYMBOLS_DWARF_SPLIT_UNIT_H
#define SYMFOLD_SYMBOLS_DWARF_SPLIT_UNIT_H

#include "symbols/dwarf/dwarf_index.h"
#include "symbols/dwarf/entry.h"
#include "symbols/dwarf/package.h"

// The packages that a module has. Threads share them, once they are sought. Start it zeroed.
struct split_packages {
	struct package items[SPLIT_PACKAGE_PLACES];
	bool are_sought;
};

// Set the first two and zero the rest.
struct split_finder {
	const struct dwarf_source *source;
	const struct split_packages *packages;
	struct buffer path;
	// What holds the last unit found.
	struct container container;
	struct debug_file file;
};

void split_packages_deinit(struct split_packages *packages);
// Only the first call does anything.
MUST_USE struct symfold_error *split_packages_seek(struct split_packages *packages,
						   const struct dwarf_source *source);

void split_finder_deinit(struct split_finder *finder);
// The unit is valid until the next call. If no sound file has one with the skeleton's id, this
// gives NULL and lists it in `missing_units`.
MUST_USE struct symfold_error *split_finder_find(struct split_finder *finder,
						 const struct unit *skeleton,
						 struct buffer *missing_units, struct unit **out);

#endif
