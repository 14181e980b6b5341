// From the addresses in a PDB's records to the RVAs of the image as it runs.
// They differ if a tool reordered the code after linking, as in Windows itself.
#ifndef SYMFOLD_SYMBOLS_PDB_OMAP_H
#define SYMFOLD_SYMBOLS_PDB_OMAP_H

#include "symbols/pdb/reader.h"

MUST_USE struct symfold_error *omap_load(struct pdb_reader *reader);

// Visits the RVA ranges that one range of the records became.
struct omap_walk {
	struct pdb_reader *reader;
	uint64_t start, end;
	size_t next;
};

struct omap_walk omap_walk(struct pdb_reader *reader, uint64_t start, uint64_t end);
bool omap_next(struct omap_walk *walk, uint64_t *start_out, uint64_t *end_out);
// index_builder_wants(), for a range of the records.
bool omap_wants(struct pdb_reader *reader, uint64_t start, uint64_t end);

#endif
