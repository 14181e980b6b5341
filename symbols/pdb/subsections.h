// What follows a module's symbols: its line tables, its files, where its
// inlined functions begin, and the ids that it shares with other modules.
#ifndef SYMFOLD_SYMBOLS_PDB_SUBSECTIONS_H
#define SYMFOLD_SYMBOLS_PDB_SUBSECTIONS_H

#include "symbols/pdb/reader.h"

// `file` is an offset into the module's checksums, or NO_ID.
struct pdb_line {
	uint64_t start, end;
	uint32_t file, line;
	uint32_t order; // of being read; of two rows at one address the later wins
	uint32_t site;	// the inline site that it belongs to; 0 for the procedure itself
};

typedef VECTOR(struct pdb_line) pdb_lines;

struct import_list {

	uint32_t module_name;
	struct bytes ids;
};

struct subsections {
	pdb_lines lines; // sorted and disjoint; only from tables that hold a wanted address
	struct bytes checksums;
	struct map inlinee_sources; // from an inlinee to map_key(file, first line)
	VECTOR(struct import_list) imports;
	struct arena copies;
};

// `out` must be zeroed, and needs subsections_deinit() even on failure.
MUST_USE struct symfold_error *subsections_load(struct pdb_reader *reader, uint32_t module,
						struct subsections *out);
void subsections_deinit(struct subsections *subsections);
void pdb_lines_sort(pdb_lines *lines);
// Empty if unknown.
struct bytes subsections_file_name(const struct pdb_reader *reader,
				   const struct subsections *subsections, uint32_t file);
// An inlinee as an index of the id stream, or NO_ID. With link-time code
// generation it may be another module's own id.
MUST_USE struct symfold_error *subsections_resolve_id(struct pdb_reader *reader,
						      const struct subsections *subsections,
						      uint32_t inlinee, uint32_t *out);

#endif
