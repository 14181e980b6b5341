// Program databases: the symbols of native Windows code. Addresses are RVAs in
// the image as it runs. Everything here is safe on any thread.
#ifndef SYMFOLD_SYMBOLS_PDB_PDB_H
#define SYMFOLD_SYMBOLS_PDB_PDB_H

#include "symbols/index/builder.h"

// True also for the older and the compressed kinds, for which the other functions give
// ERROR_UNSUPPORTED with the kind's name. A portable PDB is another format.
bool pdb_probe(struct bytes head);
// UINT64_MAX for the kinds whose head does not say.
uint64_t pdb_stated_size(struct bytes head);
// The GUID and age. `out->name` is NULL, as a PDB does not record its own name.
MUST_USE struct symfold_error *pdb_identity(struct bytes file, struct identity *out);
// A stripped PDB has the identity of the full one. RICHNESS_NONE if it cannot be read.
enum index_richness pdb_richness(struct bytes file);
// Reads only the modules that hold an address which `builder` wants. Sets the
// richness and the warning of `info`, and nothing else.
MUST_USE struct symfold_error *pdb_index(struct bytes file, struct index_builder *builder,
					 struct index_info *info);

// See `struct symbol_format`.
MUST_USE struct symfold_error *pdb_find_source_text(struct bytes content, bool *found);

#endif
