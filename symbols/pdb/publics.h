// Public symbols: the linker's decorated names. They have no size, and are all
// that a stripped or an NGEN PDB has.
#ifndef SYMFOLD_SYMBOLS_PDB_PUBLICS_H
#define SYMFOLD_SYMBOLS_PDB_PUBLICS_H

#include "symbols/pdb/reader.h"

MUST_USE struct symfold_error *publics_load(struct pdb_reader *reader);
// The name of the function that starts at `address`, or an empty one.
// `folded_out` says whether others start there too.
struct bytes publics_name_at(const struct pdb_reader *reader, uint64_t address, bool *folded_out);
// Call it last, since the start of a procedure also ends a public.
MUST_USE struct symfold_error *publics_index(struct pdb_reader *reader);

#endif
