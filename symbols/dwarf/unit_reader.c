#include "symbols/dwarf/unit_reader.h"

#include "symbols/dwarf/entry_ranges.h"
#include "symbols/dwarf/unit_walk.h"

void unit_reader_init(struct unit_reader *reader, const struct dwarf_module *module)
{
	*reader = (struct unit_reader){
		.module = module,
		.whole = {.sections = module->sections,
			  .alternate = module->has_alternate ? &reader->alternate : NULL},
		.alternate = {.sections = module->alternate_sections},
		.split = {.source = module->source, .packages = &module->packages},
	};
}

void unit_reader_deinit(struct unit_reader *reader)
{
	split_finder_deinit(&reader->split);
	debug_file_close(&reader->whole);
	debug_file_close(&reader->alternate);
}

void unit_result_deinit(struct unit_result *result)
{
	unit_code_deinit(&result->code);
	buffer_deinit(&result->missing_unit);
	error_destroy(result->damage);
	*result = (struct unit_result){0};
}

static struct symfold_error *survive(struct unit_result *result, struct symfold_error *err)
{
	if (error_is_fatal(err))
		return err;
	if (result->damage)
		error_destroy(err);
	else
		result->damage = err;
	return NULL;
}

static struct symfold_error *read_lines(const struct dwarf_module *module, const struct unit *unit,
					struct index_builder *builder, struct line_program *lines)
{
	if (!entry_has(&unit->root, AT_LINE_PROGRAM))
		return NULL;
	struct bytes directory;
	TRY(entry_string(unit, &unit->root, AT_DIRECTORY, &directory));
	TRY(line_program_open(lines, &module->sections, entry_number(&unit->root, AT_LINE_PROGRAM),
			      directory, builder));
	return line_program_run(lines, module->source->code);
}

static struct symfold_error *read_unit(struct unit_reader *reader, struct unit_place place,
				       struct unit_result *out)
{
	const struct dwarf_module *module = reader->module;
	SCOPED_VALUE(debug_file_close)
	struct debug_file file = debug_file_narrow(&reader->whole, place.offset, place.size);
	SCOPED(dwarf_dealloc_die) Dwarf_Die root = NULL;
	struct unit *unit, *split = NULL;
	TRY(debug_file_die_at(&file, place.root_offset - place.offset, &root));
	TRY(debug_file_unit_of(&file, root, &unit));
	TRY(entry_ranges(unit, &unit->root, module->source->code, &out->code.extent));

	SCOPED_VALUE(line_program_deinit) struct line_program lines = {0};
	TRY(survive(out, read_lines(module, unit, out->code.builder, &lines)));
	if (entry_has(&unit->root, AT_DWO_NAME))
		TRY(split_finder_find(&reader->split, unit, &out->missing_unit, &split));
	SCOPED_VALUE(function_reader_deinit)
	struct function_reader functions = {
		.unit = split ?: unit,
		.unit_offset = place.offset,
		.lines = &lines,
		.code = module->source->code,
		.claims = module->claims,
		.out = &out->code,
	};
	return unit_walk(&functions);
}

struct symfold_error *unit_reader_read(struct unit_reader *reader, struct unit_place place,
				       struct unit_result *out)
{
	TRY(index_builder_create_like(reader->module->claims->builder, &out->code.builder));
	TRY(survive(out, read_unit(reader, place, out)));
	// Sorting here leaves the module's builder, which has one thread, a few long runs to merge.
	return intervals_sort(&out->code.call_ranges) ?: index_builder_presort(out->code.builder);
}
