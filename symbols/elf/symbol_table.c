#include "symbols/elf/symbol_table.h"

#include "base/decompress.h"
#include "base/limits.h"
#include "symbols/elf/dynamic.h"
#include "symbols/elf/go_functions.h"
#include "symbols/elf/relocatable.h"
#include "symbols/names/function_name.h"

void symbol_table_deinit(struct symbol_table *table)
{
	vector_deinit(&table->symbols);
	elf_file_destroy(table->mini_file);
	input_destroy(table->mini_input);
}

struct bytes elf_symbol_name(const struct elf_file *file, const struct elf_section *section,
			     const GElf_Sym *symbol)
{
	struct bytes name =
		bytes_of_string(elf_strptr(file->elf, section->header.sh_link, symbol->st_name));
	// Go's names may hold an `@` of their own, before a module's version and a slash.
	size_t version = bytes_find(name, '@');
	return version && bytes_find(name, '/') == name.size ? bytes_head(name, version) : name;
}

uint32_t elf_symbol_rank(const GElf_Sym *symbol, struct bytes name)
{
	uint32_t plainness = MOST_UNDERSCORES - function_name_underscores(name);
	// In libraries the public name is often a weak alias of an internal one.
	uint32_t is_public = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
	uint32_t is_strong = GELF_ST_BIND(symbol->st_info) != STB_WEAK;
	return is_public * RANK_PUBLIC | plainness << 9 | is_strong << 8 |
	       (uint32_t)MIN_OF(name.size, 255);
}

// Labels that mark a place and name no function. ARM's and RISC-V's begin with `$`.
static bool is_marker(const GElf_Sym *symbol, struct bytes name)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE &&
	       (bytes_starts_with(name, "$") || bytes_starts_with(name, ".L") ||
		bytes_starts_with(name, ".annobin"));
}

// An old version of an export, such as `cfree@GLIBC_2.2.5` beside `free`.
static bool is_superseded(struct bytes name, Elf_Data *versions, int position)
{
	enum { VERSION_HIDDEN = 0x8000 };
	GElf_Versym version;
	if (versions && gelf_getversym(versions, position, &version))
		return version & VERSION_HIDDEN;
	// The name's version still follows it in the string table.
	return name.data[name.size] == '@' && name.data[name.size + 1] != '@';
}

static const struct elf_section *code_section_of(const struct elf_file *file,
						 const GElf_Sym *symbol, Elf32_Word extended)
{
	const struct elf_section *section = elf_file_section_of(file, symbol, extended);
	return section && elf_section_is_code(section) ? section : NULL;
}

static bool is_function(const GElf_Sym *entry)
{
	return GELF_ST_TYPE(entry->st_info) == STT_FUNC ||
	       GELF_ST_TYPE(entry->st_info) == STT_GNU_IFUNC;
}

static struct index_symbol describe(const struct elf_file *file, GElf_Sym entry, struct bytes name,
				    uint32_t table_type, bool is_old_version)
{
	unsigned kind = GELF_ST_TYPE(entry.st_info);
	uint64_t start = elf_symbol_address(file, &entry);
	if (is_function(&entry) && file->header.e_machine == EM_ARM)
		start &= ~UINT64_C(1); // the Thumb bit
	// What follows an unsized export may be any function that was stripped.
	bool is_named = (is_function(&entry) || kind == STT_NOTYPE) &&
			(entry.st_size || table_type == SHT_SYMTAB);
	if (is_old_version)
		entry.st_info = GELF_ST_INFO(STB_LOCAL, kind);
	return (struct index_symbol){
		.name = is_named ? name : BYTES_LITERAL(""),
		.start = start,
		.size = entry.st_size,
		.rank = (is_named ? RANK_NAMED : 0) | (entry.st_size ? RANK_SIZED : 0) |
			(is_function(&entry) ? RANK_FUNCTION : 0) | elf_symbol_rank(&entry, name),
	};
}

static struct symfold_error *add_without_sections(struct symbol_table *table,
						  const struct elf_file *file)
{
	struct dynamic_symbols dynamic;
	if (!dynamic_symbols_find(file, &dynamic))
		return NULL;
	GElf_Sym entry;
	for (int i = 0; gelf_getsym(dynamic.entries, i, &entry); i++) {
		struct cursor strings = cursor_over(dynamic.strings);
		cursor_seek(&strings, entry.st_name);
		struct bytes name = cursor_cstring(&strings);
		if (is_function(&entry) && entry.st_shndx != SHN_UNDEF && entry.st_size &&
		    name.size)
			TRY(vector_push(&table->symbols,
					describe(file, entry, name, SHT_DYNSYM,
						 is_superseded(name, dynamic.versions, i))));
	}
	return NULL;
}

struct symfold_error *symbol_table_add(struct symbol_table *table, struct elf_file *file,
				       uint32_t type)
{
	const struct elf_section *section = elf_file_find_type(file, type);
	if (!section || !section->header.sh_size)
		return type == SHT_DYNSYM ? add_without_sections(table, file) : NULL;
	Elf_Data *entries = elf_file_table(file, elf_file_index_of(file, section));
	if (!entries || !elf_strptr(file->elf, section->header.sh_link, 0))
		return error_create(ERROR_DAMAGED, "section %s cannot be read", section->name);
	Elf_Data *indexes =
		type == SHT_SYMTAB ? elf_file_table_of_type(file, SHT_SYMTAB_SHNDX) : NULL;
	Elf_Data *versions =
		type == SHT_DYNSYM ? elf_file_table_of_type(file, SHT_GNU_versym) : NULL;

	GElf_Sym entry;
	Elf32_Word extended = 0;
	for (int i = 0; gelf_getsymshndx(entries, indexes, i, &entry, &extended); i++) {
		const struct elf_section *code = code_section_of(file, &entry, extended);
		unsigned kind = GELF_ST_TYPE(entry.st_info);
		if (!code && kind != STT_NOTYPE)
			continue;
		struct bytes name = elf_symbol_name(file, section, &entry);
		uint64_t start = elf_symbol_address(file, &entry);
		if (bytes_is(name, "_text"))
			table->text_address = start;
		if (bytes_is(name, "_stext"))
			table->stext_address = start;
		if (!code || !name.size || is_marker(&entry, name))
			continue;

		struct index_symbol symbol =
			describe(file, entry, name, type, is_superseded(name, versions, i));
		symbol.limit = saturating_add(code->header.sh_addr, code->header.sh_size);
		TRY(vector_push(&table->symbols, symbol));
	}
	return NULL;
}

static struct symfold_error *add_mini(struct symbol_table *table, struct bytes packed)
{
	SCOPED(input_destroy) struct input *input = NULL;
	unsigned depth = 0;
	TRY(input_open_memory("its content", packed, &input));
	TRY(decompress_unwrap(&input, &depth));
	struct bytes image;
	TRY(input_peek(input, LIMIT_MINI_DEBUG_INFO_BYTES, &image));
	if (input_fault(input))
		return error_copy(input_fault(input));
	TRY(elf_file_open_bytes(image, &table->mini_file));
	table->mini_input = TAKE(input);
	return symbol_table_add(table, table->mini_file, SHT_SYMTAB);
}

struct symfold_error *symbol_table_add_mini(struct symbol_table *table, struct elf_file *file)
{
	struct bytes packed;
	TRY(elf_file_read_named(file, ".gnu_debugdata", &packed));
	struct symfold_error *err = packed.size ? add_mini(table, packed) : NULL;
	return err ? error_wrap(err, "section .gnu_debugdata") : NULL;
}

struct symfold_error *symbol_table_add_go(struct symbol_table *table, struct elf_file *file)
{
	struct go_functions functions;
	if (!go_functions_find(file, &functions))
		return NULL;
	for (uint64_t i = 0; i < functions.count; i++) {
		struct index_symbol symbol;
		if (!go_functions_at(&functions, i, &symbol))
			return error_create(ERROR_DAMAGED, "its table of Go functions is damaged");
		if (symbol.size)
			TRY(vector_push(&table->symbols, symbol));
	}
	return NULL;
}
