// The walk over the DWARF entries of an ELF file, which serves as its own dwz file too.
#include "symbols/dwarf/dwarf_index.h"
#include "symbols/elf/elf_container.h"
#include "symbols/elf/symbol_table.h"
#include "tests/fuzz/fuzz_symbols.h"

static struct symfold_error *parse(struct bytes image, struct index_builder *builder,
				   struct index_info *info)
{
	SCOPED(elf_file_destroy) struct elf_file *file = NULL;
	SCOPED_VALUE(symbol_table_deinit) struct symbol_table table = {0};
	TRY(elf_file_open_bytes(image, &file));
	error_destroy(symbol_table_add(&table, file, SHT_SYMTAB));
	TRY(symbol_list_sort(&table.symbols));
	SCOPED_VALUE(vector_deinit) intervals code = {0};
	TRY(elf_list_code(file, &code));
	struct dwarf_source source = {.file = elf_container_of(file),
				      .alternate = elf_container_of(file),
				      .code = &code,
				      .symbols = &table.symbols,
				      .jobs = 1};
	SCOPED_VALUE(buffer_deinit) struct buffer missing_units = {0};
	error_destroy(dwarf_index(&source, builder, &missing_units));
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_symbols(parse, bytes_of(data, size));
	return 0;
}
