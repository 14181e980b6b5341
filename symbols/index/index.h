// The one form that every debug format becomes: flat, versioned, checked and
// mappable (docs/reference/index-format.md). Its bytes are untrusted, so every look-up is
// bounds-checked. An open index is safe on any thread.
//
// An address is an ELF or Mach-O virtual address, a PE RVA, a run-time address for kallsyms, or
// an il_address() for a portable PDB. In a kernel module it counts from the load address.
#ifndef SYMFOLD_SYMBOLS_INDEX_INDEX_H
#define SYMFOLD_SYMBOLS_INDEX_INDEX_H

#include "model/identity.h"
#include "symbols/index/segments.h"
#include "symbols/index/source_frame.h"

// Raised whenever the layout changes so that an older reader would misread it.
enum { INDEX_VERSION = 2, INDEX_OLDEST_VERSION = 1 };
// Raised whenever the builders would give other names. See `is_outdated`.
enum { INDEX_REVISION = 1 };

// A partial index may cover whole blocks of code, which have this size and alignment.
enum { INDEX_BLOCK_BYTES = 4096 };

// How much the source knew, poorest first.
enum index_richness {
	RICHNESS_NONE,
	RICHNESS_EXPORTS,    // .dynsym, PE exports, or just an unwind table's bounds
	RICHNESS_SYMBOLS,    // .symtab, MiniDebugInfo, kallsyms, PDB publics
	RICHNESS_DEBUG_INFO, // DWARF, PDB procedures, Breakpad
};

// Zero where unknown. Strings may be NULL for the builder, and never are in an open index.
struct index_info {
	struct identity id;
	enum index_richness richness;
	const char *source;  // the file that the names came from
	const char *warning; // what was lost and why, such as damaged DWARF; else ""
	// A file that the debug information refers to (dwz, .dwo) was not found, so
	// a later build may know more.
	bool lacks_files;
	const char *missing_units; // the .dwo files among them: see dwarf/split_places.h
	bool partial;		   // built for some addresses only; set by the builder
	bool is_detailed;	   // see details.h; set by the builder
	// Of an earlier revision, so it should be built again if its files are at hand. Set by
	// the reader.
	bool is_outdated;
	uint16_t machine; // ELF's e_machine
	struct segment_table segments;
	uint64_t code_digest; // see code_digests_differ()
	// Where vmlinux has `_text` and `_stext`, for the KASLR shift.
	uint64_t text_address, stext_address;
	// Opaque here; the unwinder defines it. Aligned to 8 bytes.
	struct bytes unwind_table;
};

struct index;

bool index_probe(struct bytes head);
// Both check the checksum. An unknown version is ERROR_UNSUPPORTED.
// Borrows `data`.
MUST_USE struct symfold_error *index_open(struct bytes data, struct index **out);
// Maps the file; the descriptor may be closed afterwards.
MUST_USE struct symfold_error *index_open_fd(int fd, struct index **out);
void index_destroy(struct index *index);
DEFINE_SCOPED(index_destroy, struct index)

const struct index_info *index_info(const struct index *index);
// The whole index, for storing it.
struct bytes index_bytes(const struct index *index);
// Whether the file of an open index still has the same content.
MUST_USE struct symfold_error *index_check_unchanged(const struct index *index);

// Joins partial indexes of blocks, so that each look-up goes to the piece with its block. `*joined`
// starts as NULL. This takes `piece`, even on failure.
MUST_USE struct symfold_error *index_add_piece(struct index **joined, struct index *piece);
size_t index_piece_count(const struct index *joined);
bool index_covers(const struct index *joined, uint64_t address);

// Replaces `frames` with those at `address`; none if it has no name.
MUST_USE struct symfold_error *index_lookup(const struct index *index, uint64_t address,
					    source_frames *frames);
// The unbroken part of a function that holds the address, with the calls inlined there.
bool index_extent(const struct index *index, uint64_t address, uint64_t *start_out,
		  uint64_t *end_out);
// For an address without a name: where its function starts, if an unwind table gave its bounds.
bool index_function_start(const struct index *index, uint64_t address, uint64_t *out);

#endif
