// What the cache's upkeep needs to know about symbols.
#ifndef SYMFOLD_SYMBOLS_CACHE_CONTENTS_H
#define SYMFOLD_SYMBOLS_CACHE_CONTENTS_H

#include "cache/cache.h"
#include "cache/push.h"
#include "symbols/symbolizer.h"

// Judges an entry of any kind. Its context is unused.
cache_check symbols_check_cache_entry;

// Tells whether a compiler put source text into a symbol file, which must then stay on this machine
// unless the user lets sources go.
cache_source_test symbols_test_for_source;
// For `struct cache_selection`.
MUST_USE struct symfold_error *symbols_remove_source_text(struct bytes stored_index,
							  struct buffer *out);

struct added_files {
	size_t files;	// stored, or there already
	size_t modules; // that now have an index
	size_t skipped; // in directories, and no symbol files
};

// Stores symbol files, and directories of them, then finds what else their modules
// need and indexes them. The symbolizer must have the `store` option.
MUST_USE struct symfold_error *symbols_add_files(struct symbolizer *symbolizer,
						 const char *const *paths, size_t count,
						 struct monitor *monitor, struct added_files *out);

#endif
