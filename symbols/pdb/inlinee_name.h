// The names of inlined functions, put together from the id and type streams.
// Those are the bulk of a large PDB, so only the records needed are read.
#ifndef SYMFOLD_SYMBOLS_PDB_INLINEE_NAME_H
#define SYMFOLD_SYMBOLS_PDB_INLINEE_NAME_H

#include "symbols/pdb/reader.h"

// Empty if unknown. It lives as long as the reader.
MUST_USE struct symfold_error *inlinee_name(struct pdb_reader *reader, uint32_t id,
					    struct bytes *out);

#endif
