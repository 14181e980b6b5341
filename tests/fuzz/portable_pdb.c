#include "symbols/portable_pdb/portable_pdb.h"
#include "tests/fuzz/fuzz_symbols.h"

static struct symfold_error *parse(struct bytes file, struct index_builder *builder,
				   struct index_info *info)
{
	struct index_job job = {.files[FILE_DEBUG].content = file, .builder = builder};
	struct symfold_error *err = portable_pdb_index(&job);
	buffer_deinit(&job.warning);
	return err;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes file = bytes_of(data, size);
	struct identity identity;
	SCOPED_VALUE(buffer_deinit) struct buffer unpacked = {0};
	error_destroy(portable_pdb_unpack(file, &unpacked));
	error_destroy(portable_pdb_identity(file, &identity));
	error_destroy(portable_pdb_find_source_text(file, &(bool){false}));
	fuzz_symbols(parse, file);
	return 0;
}
