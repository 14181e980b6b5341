// A jitdump's records of source lines, with the faults that V8's have.
#ifndef SYMFOLD_SYMBOLS_JIT_JITDUMP_LINES_H
#define SYMFOLD_SYMBOLS_JIT_JITDUMP_LINES_H

#include "base/cursor.h"
#include "symbols/jit/jit_methods.h"

// Gives `method` the lines at `record`, which is at their count. If they are bad it
// gets none, and the cursor fails.
MUST_USE struct symfold_error *jitdump_lines_read(struct cursor *record, bool is_from_v8,
						  struct jit_method *method,
						  struct jit_methods *methods);

#endif
