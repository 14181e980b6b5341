// One module on its way from a search to an index.
#ifndef SYMFOLD_SYMBOLS_LOAD_MODULE_LOAD_H
#define SYMFOLD_SYMBOLS_LOAD_MODULE_LOAD_H

#include "symbols/find/search.h"
#include "symbols/load/index_source.h"

// Each is a cache entry of its own.
enum index_flavour { NAMES, NAMES_FROM_BREAKPAD, UNWIND, UNWIND_WITH_DEBUG_FILE, DETAILS };

struct module_load {
	struct search search;
	// The stored index, and then the best that could be had; or NULL.
	struct index *index;
	enum index_flavour flavour;
	bool wants_details;	// see index/details.h
	bool was_wanted_before; // in this run
	// The index is of the very file that the user named, and the cache may have a richer one.
	bool must_not_be_stored;
	unsigned jobs;	  // its share while others are indexed beside it; 0 for all
	const char *loss; // what went wrong in indexing, or NULL
};

typedef VECTOR(struct module_load *) load_list;

MUST_USE struct symfold_error *module_load_create(struct search_context *context,
						  struct module_use use, struct module_load **out);
void module_load_destroy(struct module_load *load);
DEFINE_SCOPED(module_load_destroy, struct module_load)

// Borrows the files that the search has found so far.
struct index_source module_load_source(const struct module_load *load);

struct file_finder;
// Runs a list from symbols/find/finders.h.
MUST_USE struct symfold_error *module_loads_find(const struct file_finder *const *finders,
						 const load_list *loads);

#endif
