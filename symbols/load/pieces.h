// Brings a large module's index into the cache a piece at a time, as runs need it.
//
// Building the whole index can take many times as long as a run that wants a few names, and no run
// may be slower because an earlier one saw the module. So each run indexes only as many blocks of
// code as it would with an empty cache, and stores them as a piece. A run that finds all its blocks
// stored starts no indexer. One that finds some spends what it saves on the blocks that follow
// them, so repeated profiling soon covers all the code that runs.
#ifndef SYMFOLD_SYMBOLS_LOAD_PIECES_H
#define SYMFOLD_SYMBOLS_LOAD_PIECES_H

#include "symbols/load/module_load.h"

// Whether the files that were found take so long to index that pieces are worth having.
bool pieces_suit(const struct module_load *load);
// The stored pieces of those very files, as one partial index; NULL if there is none.
struct index *pieces_open(struct module_load *load);
// Chooses the blocks of the next piece, in order, for the sorted `addresses`. There are none if
// `stored`, which may be NULL, covers them all. `*is_all_out` tells that the whole index would
// cost no more.
MUST_USE struct symfold_error *pieces_choose_blocks(const struct module_load *load,
						    const struct index *stored,
						    const u64_vector *addresses,
						    u64_vector *blocks_out, bool *is_all_out);
// Stores `piece` after those of `stored`. A cache that cannot be written costs only speed.
void pieces_put(const struct module_load *load, const struct index *stored,
		const struct index *piece);
// For when the whole index has been stored.
void pieces_remove(const struct module_load *load);

#endif
