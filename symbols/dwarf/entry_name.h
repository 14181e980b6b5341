// The name of a function's entry. It is the linkage name where that is mangled or qualified. gcc
// gives none to C++ functions that are local to a unit, lambdas among them, so
// their plain names are qualified by the namespaces and classes around them.
#ifndef SYMFOLD_SYMBOLS_DWARF_ENTRY_NAME_H
#define SYMFOLD_SYMBOLS_DWARF_ENTRY_NAME_H

#include "symbols/dwarf/entry.h"

// What has been worked out for one file.
struct entry_names;

void entry_names_destroy(struct entry_names *names);
// Takes the offsets of an entry's children from whoever has them, which saves listing them again.
MUST_USE struct symfold_error *entry_names_note_children(struct debug_file *file, uint64_t offset,
							 const u64_vector *children);
// Zig calls itself C too.
bool unit_is_c(const struct unit *unit);
// Empty if unknown. It lives as long as the file and its alternate.
MUST_USE struct symfold_error *entry_name(struct debug_file *file, uint64_t offset,
					  bool is_qualified, struct bytes *out);

#endif
