// Breakpad's text symbol files. Addresses count from the module's load address:
// RVAs for Windows, and for ELF the distance from the first PT_LOAD's address.
#ifndef SYMFOLD_SYMBOLS_BREAKPAD_BREAKPAD_H
#define SYMFOLD_SYMBOLS_BREAKPAD_BREAKPAD_H

#include "model/identity.h"

struct index_builder;

struct breakpad_module {
	// A PDB identity for Windows, with no name. Otherwise a build id, which
	// is cut to 16 bytes if the file has no CODE_ID record.
	struct identity id;
	struct bytes name; // "ntdll.pdb", "libc.so.6"; borrows the file
};

bool breakpad_probe(struct bytes head);
MUST_USE struct symfold_error *breakpad_module(struct bytes file, struct breakpad_module *out);
// Use this instead of identity_equal(), since it allows for a cut build id.
bool breakpad_matches(const struct breakpad_module *module, const struct identity *wanted);
// Adds what covers the `wanted` addresses (sorted); or everything, if `wanted` is NULL.
MUST_USE struct symfold_error *breakpad_index(struct bytes file, const uint64_t *wanted,
					      size_t wanted_count, struct index_builder *builder);

#endif
