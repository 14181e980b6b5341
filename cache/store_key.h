// Where a symbol file lies in a store of each layout. Every path is relative and
// made of safe components, whatever the module is called.
#ifndef SYMFOLD_CACHE_STORE_KEY_H
#define SYMFOLD_CACHE_STORE_KEY_H

#include "cache/disk.h"
#include "cache/entry.h"
#include "cache/symbol_path.h"

// A file of this name at the top makes a SymSrv store two-tier.
#define STORE_TWO_TIER_FILE "index2.txt"
#define STORE_POINTER_FILE "file.ptr"

struct store_shape {
	unsigned layouts;
	bool two_tier;
};

// Adds every path worth trying, the likeliest first. Some layouts need `key->id.name`.
MUST_USE struct symfold_error *store_keys_to_read(struct store_shape shape,
						  const struct cache_key *key, struct listing *out);
// Adds the usual path in each layout that can hold the file.
MUST_USE struct symfold_error *store_keys_to_write(struct store_shape shape,
						   const struct cache_key *key, bool compressed,
						   struct listing *out);
struct store_shape store_shape_on_disk(const char *directory, unsigned layouts);

#endif
