// The walk over the DWARF entries of an ELF file, which serves as its own dwz file too.
#include "symbols/dwarf/dwarf_index.h"
#include "tests/fuzz/fuzz_symbols.h"

static struct symfold_error *parse(struct bytes image, struct index_builder *builder,
				   struct index_info *info)
{
	SCOPED(elf_file_destroy) struct elf_file *file = NULL;
	SCOPED_VALUE(symbol_table_deinit) struct symbol_table table = {0};
	TRY(elf_file_open_bytes(image, &file));
	error_destroy(symbol_table_add(&table, file, SHT_SYMTAB));
	symbol_table_sort(&table);
	struct dwarf_source source = {&(struct indexer_request){0}, file, file, &table};
	SCOPED_VALUE(buffer_deinit) struct buffer missing_units = {0};
	error_destroy(dwarf_index(&source, builder, &missing_units));
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_symbols(parse, bytes_of(data, size));
	return 0;
}
