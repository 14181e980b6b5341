// The small program in an inline site's record that gives its code and lines.
#ifndef SYMFOLD_SYMBOLS_PDB_ANNOTATIONS_H
#define SYMFOLD_SYMBOLS_PDB_ANNOTATIONS_H

#include "symbols/pdb/subsections.h"

// Appends the site's rows. `origin` has the procedure's start, the inlined
// function's file and first line, and the site's number.
MUST_USE struct symfold_error *annotations_decode(struct cursor program, struct pdb_line origin,
						  pdb_lines *lines);

#endif
