// Whether a file's DWARF has the text of source files, as `clang -gembed-source` writes it.
#ifndef SYMFOLD_SYMBOLS_DWARF_EMBEDDED_TEXT_H
#define SYMFOLD_SYMBOLS_DWARF_EMBEDDED_TEXT_H

#include "symbols/dwarf/container.h"

// Sets `*found` if so. An error means that it cannot be told.
MUST_USE struct symfold_error *dwarf_find_source_text(const struct container *file, bool *found);

#endif
