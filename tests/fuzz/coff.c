// All that is read from a PE file's own names before libdwarf takes over.
#include "symbols/coff/coff_index.h"
#include "tests/fuzz/fuzz_symbols.h"

static struct symfold_error *parse(struct bytes file, struct index_builder *builder,
				   struct index_info *info)
{
	struct index_job job = {
		.files[FILE_BINARY].content = file, .skips_dwarf = true, .builder = builder};
	struct symfold_error *err = coff_index(&job);
	buffer_deinit(&job.warning);
	return err;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	error_destroy(coff_find_source_text(bytes_of(data, size), &(bool){false}));
	fuzz_symbols(parse, bytes_of(data, size));
	return 0;
}
