// From a Mach-O image and its dSYM file to an index. Addresses are the image's virtual ones.
#ifndef SYMFOLD_SYMBOLS_MACH_O_MACH_O_INDEX_H
#define SYMFOLD_SYMBOLS_MACH_O_MACH_O_INDEX_H

#include "symbols/index/job.h"

MUST_USE struct symfold_error *mach_o_index(struct index_job *job);

// See `struct symbol_format`.
MUST_USE struct symfold_error *mach_o_find_source_text(struct bytes content, bool *found);

#endif
