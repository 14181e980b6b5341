#include "symbols/elf/elf_index.h"

#include "symbols/dwarf/dwarf_index.h"
#include "symbols/dwarf/embedded_text.h"
#include "symbols/elf/elf_container.h"
#include "symbols/elf/elf_probe.h"
#include "symbols/elf/elf_rules.h"
#include "symbols/elf/labels.h"
#include "symbols/elf/plt.h"
#include "symbols/elf/raw_symbols.h"
#include "symbols/elf/relocatable.h"
#include "symbols/elf/signal_return.h"
#include "symbols/elf/symbol_table.h"

struct elf_module {
	struct index_job *job;
	struct elf_file *files[FILE_ROLE_COUNT]; // NULL where there is none
	struct elf_probe probes[FILE_ROLE_COUNT];
	struct symbol_table table;
};

static void elf_module_deinit(struct elf_module *module)
{
	symbol_table_deinit(&module->table);
	for (size_t role = 0; role < FILE_ROLE_COUNT; role++)
		elf_file_destroy(module->files[role]);
}

static struct symfold_error *open_file(struct elf_module *module, enum file_role role)
{
	struct bytes content = module->job->files[role].content;
	if (!content.data)
		return NULL;
	TRY(elf_file_open_mapping(content, &module->files[role]));
	elf_probe_file(module->files[role], &module->probes[role]);
	return NULL;
}

static struct symfold_error *place_code(struct elf_module *module)
{
	struct index_job *job = module->job;
	bool is_misplaced = false;
	for (size_t role = FILE_BINARY; role <= FILE_DEBUG; role++) {
		if (!module->probes[role].loader_moves_code)
			continue;
		TRY(relocatable_place(module->files[role], &job->loaded_symbols));
		is_misplaced |= relocatable_has_unplaced_code(module->files[role]);
	}
	if (!is_misplaced)
		return NULL;
	const char *cause =
		job->loaded_symbols.count
			? "kallsyms does not say where the kernel put some of its code"
			: "only kallsyms says where the kernel put its code; run symfold as root where it was recorded, or put that machine's proc/kallsyms and proc/modules under a --sysroot";
	return index_job_tolerate(job, error_create(ERROR_NOT_FOUND, "%s", cause));
}

static struct symfold_error *read_symbols(struct elf_module *module)
{
	struct index_job *job = module->job;
	struct symbol_table *table = &module->table;
	struct elf_file *binary = module->files[FILE_BINARY], *debug = module->files[FILE_DEBUG];
	if (debug)
		TRY(index_job_tolerate(job, symbol_table_add(table, debug, SHT_SYMTAB)));
	if (binary && !table->symbols.count)
		TRY(index_job_tolerate(job, symbol_table_add(table, binary, SHT_SYMTAB)));
	if (binary && !table->symbols.count)
		TRY(index_job_tolerate(job, symbol_table_add_mini(table, binary)));
	if (binary && !table->symbols.count)
		TRY(index_job_tolerate(job, symbol_table_add_go(table, binary)));
	if (binary)
		TRY(index_job_tolerate(job, symbol_table_add(table, binary, SHT_DYNSYM)));
	job->info.text_address = table->text_address;
	job->info.stext_address = table->stext_address;
	TRY(symbol_list_sort(&table->symbols));
	return labels_remove(table, binary);
}

static struct symfold_error *index_symbols(struct elf_module *module)
{
	struct index_job *job = module->job;
	const struct symbol_table *table = &module->table;
	struct elf_file *binary = module->files[FILE_BINARY], *debug = module->files[FILE_DEBUG];
	// The tools that a detailed index stands in for have no names for PLT stubs.
	if (index_builder_is_detailed(job->builder))
		TRY(raw_symbols_index(binary, debug, job->builder));
	else if (binary)
		TRY(index_job_tolerate(job, plt_index(binary, job->builder)));
	VECTOR_FOR_EACH(symbol, &table->symbols)
		TRY(index_builder_add_symbol(job->builder, symbol));
	if (binary)
		TRY(elf_rules_add_bounds(binary, table, job->builder));
	return signal_return_index(&table->symbols, job->builder);
}

static struct symfold_error *open_alternate(struct elf_module *module, const struct identity *id)
{
	TRY(open_file(module, FILE_ALTERNATE));
	const struct identity *found = &module->probes[FILE_ALTERNATE].id;
	if (!id->kind || !found->kind || identity_equal(id, found))
		return NULL;
	elf_file_destroy(TAKE(module->files[FILE_ALTERNATE]));
	return error_create(ERROR_NOT_FOUND, "it was replaced by another build");
}

static struct symfold_error *read_dwarf(struct elf_module *module)
{
	struct index_job *job = module->job;
	enum file_role role = module->probes[FILE_DEBUG].has_dwarf ? FILE_DEBUG : FILE_BINARY;
	const struct elf_probe *probe = &module->probes[role];
	if (job->skips_dwarf || !probe->has_dwarf)
		return NULL;
	if (probe->alternate_path[0]) {
		struct symfold_error *err = open_alternate(module, &probe->alternate_id);
		TRY(index_job_tolerate(job, err ? error_wrap(err, "its dwz file") : NULL));
		job->info.lacks_files = !module->files[FILE_ALTERNATE];
	}
	// Units that a damaged package lacks are sought elsewhere, and reported if they are
	// missing.
	error_destroy(open_file(module, FILE_PACKAGE));

	SCOPED_VALUE(vector_deinit) intervals code = {0};
	TRY(elf_list_code(module->files[role], &code));
	struct dwarf_source source = {
		.file = elf_container_of(module->files[role]),
		.alternate = elf_container_of(module->files[FILE_ALTERNATE]),
		.package = elf_container_of(module->files[FILE_PACKAGE]),
		.places = {.binary = job->files[FILE_BINARY].path,
			   .debug_file = job->files[FILE_DEBUG].path,
			   .sysroots = job->sysroots,
			   .sysroot_count = job->sysroot_count},
		.code = &code,
		.symbols = &module->table.symbols,
		.jobs = job->jobs,
	};
	struct symfold_error *err = dwarf_index(&source, job->builder, &job->missing_units);
	return index_job_tolerate(
		job, err ? error_wrap(err, "some or all of its DWARF cannot be read") : NULL);
}

struct symfold_error *elf_index(struct index_job *job)
{
	SCOPED_VALUE(elf_module_deinit) struct elf_module module = {.job = job};
	TRY(open_file(&module, FILE_BINARY));
	TRY(open_file(&module, FILE_DEBUG));
	TRY(place_code(&module));
	TRY(read_symbols(&module));
	if (!job->wants_unwind_rules)
		return index_symbols(&module) ?: read_dwarf(&module);
	if (!module.files[FILE_BINARY])
		return NULL;
	return elf_rules_build(module.files[FILE_BINARY], module.files[FILE_DEBUG], &module.table,
			       &job->unwind_table);
}

struct symfold_error *elf_find_source_text(struct bytes content, bool *found)
{
	SCOPED(elf_file_destroy) struct elf_file *file = NULL;
	TRY(elf_file_open_bytes(content, &file));
	struct container container = elf_container_of(file);
	return dwarf_find_source_text(&container, found);
}
