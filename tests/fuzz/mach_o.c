// All that is read from a Mach-O file before libdwarf takes over.
#include "symbols/mach_o/mach_o.h"
#include "symbols/dwarf/section_list.h"
#include "symbols/dwarf/sections.h"
#include "symbols/mach_o/mach_o_index.h"
#include "tests/fuzz/fuzz_symbols.h"

static struct symfold_error *parse(struct bytes slice, struct index_builder *builder,
				   struct index_info *info)
{
	struct index_job job = {
		.files[FILE_BINARY].part = slice, .skips_dwarf = true, .builder = builder};
	struct symfold_error *err = mach_o_index(&job);
	buffer_deinit(&job.warning);
	return err;
}

// The input also stands for a compressed section.
static struct symfold_error *inflate(struct bytes content)
{
	SCOPED_VALUE(section_list_deinit) struct section_list list = {.longest_name = SIZE_MAX};
	struct listed_section section = {.name = BYTES_LITERAL("zdebug_info"), .content = content};
	TRY(vector_push(&list.sections, section));
	struct container container = section_list_container(&list);
	return debug_sections_read(&container, "", 1, &(struct debug_sections){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct file_parts slices;
	error_destroy(mach_o_list_slices(bytes_of(data, size), &slices));
	for (size_t i = 0; i < slices.count; i++)
		fuzz_symbols(parse, slices.items[i].content);
	error_destroy(inflate(bytes_of(data, size)));
	return 0;
}
