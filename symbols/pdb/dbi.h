// A PDB's table of contents: the DBI stream, with the sections, the modules
// (object files) and which module contributed which addresses.
//
// Addresses here are those that the records use. omap.h turns them into RVAs.
#ifndef SYMFOLD_SYMBOLS_PDB_DBI_H
#define SYMFOLD_SYMBOLS_PDB_DBI_H

#include "base/range_map.h"
#include "symbols/pdb/msf.h"

enum { PDB_INFO_STREAM = 1, PDB_TYPE_STREAM, PDB_DBI_STREAM, PDB_ID_STREAM };

#define PDB_NO_ADDRESS UINT64_MAX

struct pdb_section {
	uint64_t start, end;
	bool executable;
};

struct pdb_module {
	struct bytes name;
	uint32_t stream;
	uint32_t symbols_size;
	uint64_t subsections_offset;
	uint32_t subsections_size;
};

struct dbi {
	VECTOR(struct pdb_section) sections;
	VECTOR(struct pdb_module) modules;
	struct range_map contributions; // of code only; the values are module numbers
	uint32_t symbol_stream, omap_stream;
	struct arena copies;
};

// `dbi` must be zeroed, and needs dbi_deinit() even on failure.
MUST_USE struct symfold_error *dbi_init(struct dbi *dbi, const struct msf *msf);
void dbi_deinit(struct dbi *dbi);

// PDB_NO_ADDRESS unless it is inside an executable section. Sections count from 1.
static inline uint64_t dbi_code_address(const struct dbi *dbi, uint32_t section, uint32_t offset)
{
	if (!section || section > dbi->sections.count)
		return PDB_NO_ADDRESS;
	const struct pdb_section *found = &dbi->sections.items[section - 1];
	bool inside = found->executable && offset < found->end - found->start;
	return inside ? found->start + offset : PDB_NO_ADDRESS;
}

#endif
