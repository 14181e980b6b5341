#include "symbols/elf/relocatable.h"

#include <limits.h>

// The kernel loads start-up code elsewhere and frees it, so it is put far from the rest.
enum { INIT_CODE_ADDRESS = 1 << 30 };

// As layout_sections() in the kernel: code comes first, in file order, each section aligned.
void relocatable_lay_out(struct elf_file *file)
{
	uint64_t core_end = 0, init_end = INIT_CODE_ADDRESS;
	VECTOR_FOR_EACH(section, &file->sections) {
		GElf_Shdr *header = &section->header;
		header->sh_addr = 0;
		if (!elf_section_is_code(section))
			continue;
		bool init = bytes_starts_with(bytes_of_string(section->name), ".init");
		uint64_t *end = init ? &init_end : &core_end;
		uint64_t alignment = header->sh_addralign ?: 1;
		header->sh_addr = *end + (alignment - *end % alignment) % alignment;
		*end = header->sh_addr + header->sh_size;
	}
}

uint64_t elf_symbol_address(const struct elf_file *file, const GElf_Sym *symbol)
{
	bool relative = file->header.e_type == ET_REL && symbol->st_shndx < SHN_LORESERVE &&
			symbol->st_shndx < file->sections.count;
	return symbol->st_value +
	       (relative ? file->sections.items[symbol->st_shndx].header.sh_addr : 0);
}

// DWARF's addresses and offsets need only the absolute kinds. The others are for
// thread-local variables, which are never read.
static const struct {
	uint16_t machine;
	uint32_t absolute32, absolute64;
} machines[] = {
	{EM_X86_64, R_X86_64_32, R_X86_64_64},	    {EM_AARCH64, R_AARCH64_ABS32, R_AARCH64_ABS64},
	{EM_PPC64, R_PPC64_ADDR32, R_PPC64_ADDR64}, {EM_386, R_386_32, UINT32_MAX},
	{EM_ARM, R_ARM_ABS32, UINT32_MAX},
};

static struct symfold_error *apply_table(const struct elf_file *file,
					 const struct elf_section *table, uint8_t *content,
					 size_t size)
{
	size_t kind = 0;
	while (kind < ARRAY_LENGTH(machines) && machines[kind].machine != file->header.e_machine)
		kind++;
	if (kind == ARRAY_LENGTH(machines))
		return error_create(ERROR_UNSUPPORTED, "relocations of ELF machine %u",
				    file->header.e_machine);
	Elf_Data *entries = elf_file_table(file, elf_file_index_of(file, table));
	Elf_Data *symbols = elf_file_table(file, table->header.sh_link);
	if (!entries || !symbols)
		return error_create(ERROR_DAMAGED, "its relocations cannot be read");

	GElf_Rela entry;
	for (int i = 0; elf_relocation_at(entries, i, &entry); i++) {
		uint32_t type = GELF_R_TYPE(entry.r_info);
		if (type != machines[kind].absolute32 && type != machines[kind].absolute64)
			continue;
		size_t width = type == machines[kind].absolute32 ? 4 : 8;
		GElf_Sym symbol;
		if (entry.r_offset > size || width > size - entry.r_offset ||
		    !gelf_getsym(symbols, GELF_R_SYM(entry.r_info) & INT_MAX, &symbol))
			return error_create(ERROR_DAMAGED, "relocation %d is out of range", i);
		uint8_t *place = content + entry.r_offset;
		uint64_t addend =
			entries->d_type == ELF_T_RELA ? (uint64_t)entry.r_addend : load_le32(place);
		uint64_t value = htole64(elf_symbol_address(file, &symbol) + addend);
		memcpy(place, &value, width);
	}
	return NULL;
}

struct symfold_error *relocatable_apply(const struct elf_file *file, size_t section_index,
					uint8_t *content, size_t size)
{
	VECTOR_FOR_EACH(table, &file->sections) {
		const GElf_Shdr *header = &table->header;
		if ((header->sh_type == SHT_RELA || header->sh_type == SHT_REL) &&
		    header->sh_info == section_index && header->sh_size)
			return apply_table(file, table, content, size);
	}
	return NULL;
}

bool elf_relocation_at(Elf_Data *table, int position, GElf_Rela *out)
{
	if (table->d_type == ELF_T_RELA)
		return gelf_getrela(table, position, out);
	GElf_Rel entry;
	if (!gelf_getrel(table, position, &entry))
		return false;
	*out = (GElf_Rela){entry.r_offset, entry.r_info, 0};
	return true;
}
