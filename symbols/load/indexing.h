// The steps from a module's files to its index. plain_plan.c and fetch_plan.c put them in order.
#ifndef SYMFOLD_SYMBOLS_LOAD_INDEXING_H
#define SYMFOLD_SYMBOLS_LOAD_INDEXING_H

#include "symbols/load/module_load.h"

// Sets the load's index to the best stored one with names, or with unwind rules.
void indexing_open_names(struct module_load *load);
void indexing_open_unwind_rules(struct module_load *load);
// Whether no file could improve on the load's index.
bool indexing_is_final(const struct module_load *load);
// Whether the files that were found would.
bool indexing_could_improve(const struct module_load *load);
// Whether an index of those files would serve every trace with the identity.
bool indexing_may_be_shared(const struct module_load *load);

// These build an index, and keep it if it is better than the one so far. `*is_new_out` tells
// that this happened and that it should be stored. A file that cannot be indexed becomes the
// search's problem. They are safe on any thread.

// Past the indexer's limits, it falls back on the wanted addresses.
MUST_USE struct symfold_error *indexing_build_whole(struct module_load *load, bool *is_new_out);
// See pieces.h. A piece is stored at once, so only a whole index is new.
MUST_USE struct symfold_error *indexing_build_piece(struct module_load *load, bool *is_new_out);
MUST_USE struct symfold_error *indexing_build_wanted(struct module_load *load);
MUST_USE struct symfold_error *indexing_build_unwind_rules(struct module_load *load,
							   bool *is_new_out);

// Stores a new index of names, in place of any pieces.
MUST_USE struct symfold_error *indexing_store_whole(struct module_load *load);

// Runs `task` for each load in parallel, and shows the progress. It reorders the list.
MUST_USE struct symfold_error *
indexing_run(load_list *loads, struct symfold_error *(*task)(struct module_load *load));

#endif
