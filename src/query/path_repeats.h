// Finds the paths that have equal ranks, by one hash of each. Most stacks differ only in addresses
// within the same functions, and a sort would have to read each such repeat to its end many times.
#ifndef SYMFOLD_QUERY_PATH_REPEATS_H
#define SYMFOLD_QUERY_PATH_REPEATS_H

#include "query/path_sort.h"

// Gives each path one of those that equal it. Equal paths get the same one, but which that is
// may differ from run to run. Also tells how many bits the ranks in use need, at least 1.
MUST_USE struct symfold_error *path_repeats_find(const struct path_sort *sort, uint32_t *equals_out,
						 unsigned *rank_bits_out);

#endif
