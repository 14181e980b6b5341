// What a PDB says of its source files: checksums, embedded texts, Source Link and srcsrv.
#ifndef SYMFOLD_SYMBOLS_PDB_SOURCE_FILES_H
#define SYMFOLD_SYMBOLS_PDB_SOURCE_FILES_H

#include "symbols/pdb/subsections.h"

// Sets `*found` if this named stream holds the text of a source file.
MUST_USE struct symfold_error *source_files_find_text(const struct msf *msf, struct bytes name,
						      uint32_t stream, bool *found);
// Takes note of one of the PDB's named streams, if it is about source files.
MUST_USE struct symfold_error *source_files_see_stream(struct pdb_reader *reader, struct bytes name,
						       uint32_t stream);
// Describes a module's file to the index. `file` is as in `struct pdb_line`.
MUST_USE struct symfold_error *
source_files_add(struct pdb_reader *reader, const struct subsections *subsections, uint32_t file);

#endif
