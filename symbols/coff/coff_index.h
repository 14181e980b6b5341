// From all the names that a PE file holds to an index: DWARF, symbols and exports, by RVA.
#ifndef SYMFOLD_SYMBOLS_COFF_COFF_INDEX_H
#define SYMFOLD_SYMBOLS_COFF_COFF_INDEX_H

#include "symbols/index/job.h"

MUST_USE struct symfold_error *coff_index(struct index_job *job);

// See `struct symbol_format`.
MUST_USE struct symfold_error *coff_find_source_text(struct bytes content, bool *found);

#endif
