#include "symbols/elf/relocatable.h"

#include <limits.h>

// The kernel loads start-up code elsewhere and frees it, so it is put far from the rest. So is
// code whose place is not known, where no sample can fall on it.
#define INIT_CODE_ADDRESS (UINT64_C(1) << 30)
#define UNPLACED_CODE_ADDRESS (UINT64_C(1) << 31)

static bool is_init(const struct elf_section *section)
{
	return bytes_starts_with(bytes_of_string(section->name), ".init");
}

// A placeholder, which the kernel makes executable and grows to hold its stubs. Its size then
// depends on the kernel's configuration and on the CPU's errata (module_frob_arch_sections()).
static bool is_grown(const struct elf_section *section)
{
	return !strcmp(section->name, ".plt") || !strcmp(section->name, ".stubs") ||
	       !strcmp(section->name, ".text.ftrace_trampoline");
}

// As layout_sections() in the kernel: code comes first, in file order, each section aligned.
void relocatable_lay_out(struct elf_file *file)
{
	// On some CPUs, arm64's kernel also raises the alignment of a module's sections.
	bool may_realign = false;
	VECTOR_FOR_EACH(section, &file->sections)
		may_realign |= file->header.e_machine == EM_AARCH64 && is_grown(section);

	uint64_t core_end = 0, init_end = INIT_CODE_ADDRESS;
	VECTOR_FOR_EACH(section, &file->sections) {
		GElf_Shdr *header = &section->header;
		header->sh_addr = 0;
		if (is_grown(section) || (may_realign && core_end))
			core_end = MAX_OF(core_end, UNPLACED_CODE_ADDRESS);
		if (!elf_section_is_code(section))
			continue;
		uint64_t *end = is_init(section) ? &init_end : &core_end;
		uint64_t alignment = header->sh_addralign ?: 1;
		header->sh_addr = *end + (alignment - *end % alignment) % alignment;
		*end = header->sh_addr + header->sh_size;
	}
}

static bool is_unplaced(const struct elf_section *section)
{
	return section->header.sh_addr >= UNPLACED_CODE_ADDRESS && section->header.sh_size &&
	       !is_grown(section);
}

bool relocatable_has_unplaced_code(const struct elf_file *file)
{
	VECTOR_FOR_EACH(section, &file->sections) {
		if (file->header.e_type == ET_REL && is_unplaced(section))
			return true;
	}
	return false;
}

static int compare_names(const void *left, const void *right)
{
	const struct index_symbol *a = left, *b = right;
	return bytes_compare(a->name, b->name);
}

// NULL unless exactly one has that name. The list is sorted by name.
static const struct index_symbol *only_symbol(const symbol_list *list, struct bytes name)
{
	size_t first = VECTOR_PARTITION(symbol, list, bytes_compare(symbol->name, name) < 0);
	size_t end = VECTOR_PARTITION(symbol, list, bytes_compare(symbol->name, name) <= 0);
	return end - first == 1 ? &list->items[first] : NULL;
}

struct section_place {
	uint64_t address;
	bool is_known, is_disputed;
};

struct symfold_error *relocatable_place(struct elf_file *file, symbol_list *loaded)
{
	const struct elf_section *table = elf_file_find_type(file, SHT_SYMTAB);
	Elf_Data *entries = elf_file_table_of_type(file, SHT_SYMTAB);
	if (!entries || !relocatable_has_unplaced_code(file))
		return NULL;
	SCOPED(free) struct section_place *places = NULL;
	TRY(ALLOCATE(places, file->sections.count));
	vector_sort(loaded, compare_names);

	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(entries, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    symbol.st_shndx >= file->sections.count)
			continue;
		const struct index_symbol *found = only_symbol(
			loaded, bytes_of_string(elf_strptr(file->elf, table->header.sh_link,
							   symbol.st_name)));
		if (!found)
			continue;
		struct section_place *place = &places[symbol.st_shndx];
		uint64_t address = found->start - symbol.st_value;
		place->is_disputed |= address >= INIT_CODE_ADDRESS ||
				      (place->is_known && place->address != address);
		place->address = address;
		place->is_known = true;
	}
	for (size_t i = 0; i < file->sections.count; i++) {
		if (is_unplaced(&file->sections.items[i]) && places[i].is_known &&
		    !places[i].is_disputed)
			file->sections.items[i].header.sh_addr = places[i].address;
	}
	return NULL;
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
