// Cuts a procedure into the runs of code over which its inlined frames and
// their lines do not change, and adds each run to the index.
#ifndef SYMFOLD_SYMBOLS_PDB_PROCEDURE_FRAMES_H
#define SYMFOLD_SYMBOLS_PDB_PROCEDURE_FRAMES_H

#include "symbols/pdb/subsections.h"

struct procedure {
	uint64_t start, end;
	struct bytes name;
	struct bytes records; // those nested in it
	bool folded;
};

MUST_USE struct symfold_error *procedure_frames_index(struct pdb_reader *reader,
						      const struct subsections *subsections,
						      const struct procedure *procedure);

#endif
