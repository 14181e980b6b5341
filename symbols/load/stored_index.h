// A module's indexes in the cache, and the marks that say how building them went. Safe on any
// thread.
//
// The first file to be indexed gets the identity's plain entries. A file with the same build id
// and other code gets variants of them, and from then on the build id alone chooses neither.
#ifndef SYMFOLD_SYMBOLS_LOAD_STORED_INDEX_H
#define SYMFOLD_SYMBOLS_LOAD_STORED_INDEX_H

#include "symbols/load/module_load.h"

struct index_key {
	struct cache_key key;
	char variant[CACHE_VARIANT_MOST_BYTES];
};

// These two give NULL if there is none. A damaged one is removed, so that it is built again.
struct index *stored_index_open(struct module_load *load, enum index_flavour flavour, int version);
struct index *stored_index_open_key(struct search *search, const struct cache_key *key);
// Stores the load's index.
MUST_USE struct symfold_error *stored_index_put(struct module_load *load);
// Whether an index may be stored under `key`.
bool stored_index_fits_key(const struct index *index, const struct cache_key *key);

// Stands for the files that the search has found, and for the way in which they are indexed.
uint64_t stored_index_stamp_of_files(const struct module_load *load);

enum index_mark {
	MARK_SEEN,   // the identity was wanted before
	MARK_SHARED, // files with different code have the identity
	// These two hold only while the search finds the same files.
	MARK_EXHAUSTED, // the files gave less than their headers promise
	MARK_OUTGROWN,	// their whole index was past the indexer's limits
};

bool stored_index_has_mark(const struct module_load *load, enum index_mark mark);
// A cache that cannot be written costs only speed.
void stored_index_set_mark(const struct module_load *load, enum index_mark mark);

#endif
