// All that is read from an ELF file before libdwarf takes over.
#include "symbols/dwarf/sections.h"
#include "symbols/elf/elf_container.h"
#include "symbols/elf/elf_probe.h"
#include "symbols/elf/elf_rules.h"
#include "symbols/elf/labels.h"
#include "symbols/elf/plt.h"
#include "symbols/elf/relocatable.h"
#include "symbols/elf/symbol_table.h"
#include "tests/fuzz/fuzz_symbols.h"

static struct symfold_error *parse(struct bytes image, struct index_builder *builder,
				   struct index_info *info)
{
	SCOPED(elf_file_destroy) struct elf_file *file = NULL;
	SCOPED_VALUE(symbol_table_deinit) struct symbol_table table = {0};
	struct elf_probe probe;
	struct debug_sections sections;
	TRY(elf_file_open_bytes(image, &file));
	elf_probe_file(file, &probe);
	struct container container = elf_container_of(file);
	info->segments = probe.segments;
	error_destroy(debug_sections_read(&container, "", 1, &sections));
	error_destroy(symbol_table_add(&table, file, SHT_SYMTAB));
	error_destroy(symbol_table_add(&table, file, SHT_DYNSYM));
	error_destroy(symbol_table_add_mini(&table, file));
	error_destroy(symbol_table_add_go(&table, file));
	TRY(symbol_list_sort(&table.symbols));
	TRY(labels_remove(&table, file));
	TRY(elf_rules_add_bounds(file, &table, builder));
	VECTOR_FOR_EACH(symbol, &table.symbols)
		TRY(index_builder_add_symbol(builder, symbol));
	TRY(plt_index(file, builder));
	// Its own symbols stand for kallsyms.
	return relocatable_place(file, &table.symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_symbols(parse, bytes_of(data, size));
	return 0;
}
