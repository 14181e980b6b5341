// Portable PDBs, which give the source lines of a .NET assembly's IL. Addresses are those of
// il_address(). Methods have no names here, so the index calls each by its token.
#ifndef SYMFOLD_SYMBOLS_PORTABLE_PDB_PORTABLE_PDB_H
#define SYMFOLD_SYMBOLS_PORTABLE_PDB_PORTABLE_PDB_H

#include "symbols/index/job.h"

bool portable_pdb_probe(struct bytes head);
// The identity has no name.
MUST_USE struct symfold_error *portable_pdb_identity(struct bytes file, struct identity *out);
// Reads the job's debug file. Damage to a method's lines costs only those.
MUST_USE struct symfold_error *portable_pdb_index(struct index_job *job);
// Unpacks the data of an assembly's "embedded portable PDB" entry into the empty `out`.
MUST_USE struct symfold_error *portable_pdb_unpack(struct bytes embedded, struct buffer *out);

// See `struct symbol_format`.
MUST_USE struct symfold_error *portable_pdb_find_source_text(struct bytes content, bool *found);

#endif
