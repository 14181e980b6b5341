// The code that one module's symbols describe: procedures, the pieces that the
// optimiser separated from them, and thunks.
#ifndef SYMFOLD_SYMBOLS_PDB_PROCEDURES_H
#define SYMFOLD_SYMBOLS_PDB_PROCEDURES_H

#include "symbols/pdb/reader.h"

MUST_USE struct symfold_error *procedures_index(struct pdb_reader *reader, uint32_t module);

#endif
