// Finds the entries of a unit that describe code, and steps through as few others as it can.
#ifndef SYMFOLD_SYMBOLS_DWARF_UNIT_WALK_H
#define SYMFOLD_SYMBOLS_DWARF_UNIT_WALK_H

#include "symbols/dwarf/functions.h"

// Gives each function and inlined call that it finds to the reader, whose `out` must have the
// unit's extent.
MUST_USE struct symfold_error *unit_walk(struct function_reader *reader);

#endif
