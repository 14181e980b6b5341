// Kernel modules and object files, which have no addresses until they are loaded.
#ifndef SYMFOLD_SYMBOLS_ELF_RELOCATABLE_H
#define SYMFOLD_SYMBOLS_ELF_RELOCATABLE_H

#include "symbols/elf/elf_file.h"

// Gives each code section its distance from the module's load address.
void relocatable_lay_out(struct elf_file *file);
// Applies to `content` the relocations of that debug section.
MUST_USE struct symfold_error *relocatable_apply(const struct elf_file *file, size_t section_index,
						 uint8_t *content, size_t size);
// An entry of either kind of relocation table; false past the last.
bool elf_relocation_at(Elf_Data *table, int position, GElf_Rela *out);
// A symbol's address in any kind of file.
uint64_t elf_symbol_address(const struct elf_file *file, const GElf_Sym *symbol);

#endif
