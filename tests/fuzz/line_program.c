#include "symbols/dwarf/line_program.h"
#include "tests/fuzz/fuzz_symbols.h"

static struct symfold_error *parse(struct bytes file, struct index_builder *builder,
				   struct index_info *info)
{
	struct debug_sections sections = {
		.of = {[DEBUG_LINE] = file, [DEBUG_STR] = file, [DEBUG_LINE_STR] = file}};
	intervals code = {&(struct interval){0, UINT64_MAX}, 1};
	error_destroy(line_programs_find_source_text(&sections, &(bool){false}));
	SCOPED_VALUE(line_program_deinit) struct line_program program = {0};
	TRY(line_program_open(&program, &sections, 0, BYTES_LITERAL("/src"), builder));
	return line_program_run(&program, &code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_symbols(parse, bytes_of(data, size));
	return 0;
}
