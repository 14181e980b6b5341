// What the cache holds, and the name that each thing has on disk and in an
// exported archive. man/symfold-cache.5 is the specification.
#ifndef SYMFOLD_CACHE_ENTRY_H
#define SYMFOLD_CACHE_ENTRY_H

#include "base/hash.h"
#include "model/identity.h"

enum cache_kind {
	// Symbol files, which servers have too.
	CACHE_DEBUG_FILE = 1, // ELF, or the Mach-O file of a dSYM
	CACHE_BINARY,	      // ELF or Mach-O
	CACHE_PDB,
	CACHE_PE,
	CACHE_BREAKPAD, // under the build id or PDB identity that it describes
	// What symfold derived from a module. Put the format's version in the variant.
	CACHE_INDEX,
	CACHE_MARK, // a fact such as "this module was seen before"
	CACHE_MISS,
	CACHE_SOURCE, // one of a module's source files, told apart by the variant
	// These belong to a trace.
	CACHE_MANIFEST,
	CACHE_SIDE_FILE, // kallsyms, a JIT map and the like, told apart by the variant
	CACHE_KIND_END,
};

enum { CACHE_VARIANT_MOST_BYTES = 48, CACHE_NAME_MOST_BYTES = 150 };

// How the variant begins if an index is only a piece. See symbols/load/pieces.h.
#define CACHE_PIECE_VARIANT "piece"

struct cache_key {
	enum cache_kind kind;
	// `id.name` is part of the key only for a PE. For the others, build ids included, it
	// is an optional label: the file's base name, which `list` shows and `push` needs.
	struct identity id;
	// Tells entries of one kind apart: lower-case letters, digits and `-`. May be NULL.
	const char *variant;
};

// The key of a manifest or side file.
struct cache_key cache_key_of_trace(enum cache_kind kind, struct hash128 fingerprint,
				    const char *variant);
const char *cache_kind_name(enum cache_kind kind);

static inline bool cache_kind_is_symbol_file(enum cache_kind kind)
{
	return kind <= CACHE_BREAKPAD;
}

// Whether it holds only for this machine, so that it has no origin and is never exported.
static inline bool cache_kind_is_local(enum cache_kind kind)
{
	return kind == CACHE_MARK || kind == CACHE_MISS;
}

// All that a stored file's name says. It borrows nothing, so it may be copied.
struct cache_entry {
	enum cache_kind kind;
	struct identity id; // without its name
	char variant[CACHE_VARIANT_MOST_BYTES + 1];
	char name[CACHE_NAME_MOST_BYTES + 1];
	uint64_t size;
	struct hash128 checksum;
};

// Borrows from `entry`.
struct cache_key cache_entry_key(const struct cache_entry *entry);
// Appends `SPACE/ID`, the folder of all that belongs to one module or trace.
// False for a key that cannot be stored.
bool cache_key_append_folder(struct buffer *path, const struct cache_key *key);
// Appends `KIND[-VARIANT].`, with which the key's file name begins.
void cache_key_append_prefix(struct buffer *path, const struct cache_key *key);
// Appends the whole file name.
void cache_key_append_file(struct buffer *path, const struct cache_key *key, uint64_t size,
			   struct hash128 checksum);
// Accepts `SPACE/ID/FILE` only if it is exactly what symfold would write; else ERROR_DAMAGED.
MUST_USE struct symfold_error *cache_entry_parse(struct bytes path, struct cache_entry *out);
// Likewise for `SPACE/ID`.
MUST_USE struct symfold_error *cache_folder_check(struct bytes path);
// ERROR_DAMAGED unless `content` has the entry's size and checksum.
MUST_USE struct symfold_error *cache_entry_check(const struct cache_entry *entry,
						 struct bytes content);
// A build id cut or filled with zeros to the shortest multiple of four bytes that
// holds it, which undoes the padding that perf adds.
struct identity cache_canonical_build_id(const struct identity *id);

#endif
