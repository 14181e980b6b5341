#include "symbols/elf/raw_symbols.h"

#include "symbols/elf/relocatable.h"

// NULL unless the symbol is an address in the loaded program.
static const struct elf_section *section_of(const struct elf_file *file, const GElf_Sym *entry,
					    Elf32_Word extended)
{
	const struct elf_section *section = elf_file_section_of(file, entry, extended);
	unsigned kind = GELF_ST_TYPE(entry->st_info);
	bool is_address = kind == STT_NOTYPE || kind == STT_OBJECT || kind == STT_FUNC ||
			  kind == STT_GNU_IFUNC;
	return is_address && section && (section->header.sh_flags & SHF_ALLOC) ? section : NULL;
}

static struct symfold_error *add_table(const struct elf_file *file, enum symbol_table_kind kind,
				       struct index_builder *builder)
{
	bool is_full = kind == SYMBOLS_FULL;
	const struct elf_section *table =
		file ? elf_file_find_type(file, is_full ? SHT_SYMTAB : SHT_DYNSYM) : NULL;
	if (!table)
		return NULL;
	Elf_Data *entries = elf_file_table(file, elf_file_index_of(file, table));
	Elf_Data *indexes = is_full ? elf_file_table_of_type(file, SHT_SYMTAB_SHNDX) : NULL;
	struct bytes source_file = {0};
	GElf_Sym entry;
	Elf32_Word extended = 0;
	for (int i = 0; entries && gelf_getsymshndx(entries, indexes, i, &entry, &extended); i++) {
		unsigned type = GELF_ST_TYPE(entry.st_info);
		struct bytes name = bytes_of_string(
			elf_strptr(file->elf, table->header.sh_link, entry.st_name));
		if (type == STT_FILE)
			source_file = name;
		const struct elf_section *section = section_of(file, &entry, extended);
		// What follows an unsized export may be any function that was stripped. Arm's and
		// RISC-V's marks of code and data begin with `$`.
		if (!section || !name.size || (!entry.st_size && !is_full) ||
		    (type == STT_NOTYPE && name.data[0] == '$'))
			continue;
		struct table_symbol symbol = {
			.name = name,
			.start = elf_symbol_address(file, &entry),
			.end = saturating_add(section->header.sh_addr, section->header.sh_size),
			.is_sized = entry.st_size,
			.is_data = type == STT_OBJECT || !elf_section_is_code(section),
		};
		if (GELF_ST_BIND(entry.st_info) == STB_LOCAL)
			symbol.file = source_file;
		if (type == STT_FUNC && file->header.e_machine == EM_ARM)
			symbol.start &= ~UINT64_C(1); // the Thumb bit
		if (symbol.is_sized)
			symbol.end = saturating_add(symbol.start, entry.st_size);
		TRY(index_builder_add_table_symbol(builder, kind, &symbol));
	}
	return NULL;
}

struct symfold_error *raw_symbols_index(const struct elf_file *binary, const struct elf_file *debug,
					struct index_builder *builder)
{
	bool has_own = binary && elf_file_find_type(binary, SHT_SYMTAB);
	TRY(add_table(has_own ? binary : debug, SYMBOLS_FULL, builder));
	return add_table(binary, SYMBOLS_EXPORTED, builder);
}
