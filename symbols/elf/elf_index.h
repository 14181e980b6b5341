// From a module's ELF files to its index: symbol tables, PLT stubs, DWARF and unwind rules.
#ifndef SYMFOLD_SYMBOLS_ELF_ELF_INDEX_H
#define SYMFOLD_SYMBOLS_ELF_ELF_INDEX_H

#include "symbols/index/job.h"

MUST_USE struct symfold_error *elf_index(struct index_job *job);

// See `struct symbol_format`.
MUST_USE struct symfold_error *elf_find_source_text(struct bytes content, bool *found);

#endif
