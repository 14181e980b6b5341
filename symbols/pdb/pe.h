// Windows executables and libraries: which PDB they belong to, and their
// exports as a last resort. Addresses are RVAs.
#ifndef SYMFOLD_SYMBOLS_PDB_PE_H
#define SYMFOLD_SYMBOLS_PDB_PE_H

#include "model/trace.h"
#include "symbols/index/symbol_list.h"

struct pe_identity {
	struct identity image; // its name is NULL
	struct identity pdb;   // IDENTITY_NONE if there is none; its name borrows the file
	uint64_t image_base;
};

// What a .NET assembly says of its portable PDB. All of it borrows the file.
struct pe_portable_pdb {
	struct identity id;    // IDENTITY_NONE if it names none
	struct bytes embedded; // for portable_pdb_unpack(); empty if the PDB is a file of its own
	struct bytes checksum; // empty if there is none
	const char *checksum_algorithm;
};

enum { PE_SYMBOL_BYTES = 18 };

// Where the file's own names are. All of it borrows the file.
struct pe_layout {
	struct bytes sections;	       // their headers
	struct bytes symbols, strings; // the COFF tables; empty if it has none
	uint64_t image_base;
	unsigned pointer_size;
	bool is_x86; // of 32 bits
};

struct pe_code {
	enum architecture architecture;
	struct bytes sections; // their headers
};

bool pe_probe(struct bytes head);
MUST_USE struct symfold_error *pe_identity(struct bytes file, struct pe_identity *out);
MUST_USE struct symfold_error *pe_layout(struct bytes file, struct pe_layout *out);
MUST_USE struct symfold_error *pe_portable_pdb(struct bytes file, struct pe_portable_pdb *out);
// `imports` gets the slot of each function that is imported by name. All borrows the file.
MUST_USE struct symfold_error *pe_code(struct bytes file, struct pe_code *out,
				       symbol_list *imports);
// Adds the exported functions and the bounds of those in the unwind table, and sets the richness
// of `info`. ERROR_NOT_FOUND if there are none of either.
MUST_USE struct symfold_error *pe_index_exports(struct bytes file, struct index_builder *builder,
						struct index_info *info);

#endif
