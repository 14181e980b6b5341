// perf map files: lines of a hex address, a hex size and a name. They have no times.
#ifndef SYMFOLD_SYMBOLS_JIT_PERF_MAP_H
#define SYMFOLD_SYMBOLS_JIT_PERF_MAP_H

#include "symbols/jit/jit_methods.h"

// Appends to `out`, whose names then borrow `content`.
MUST_USE struct symfold_error *perf_map_parse(struct bytes content, struct jit_methods *out);

#endif
