#include "symbols/pdb/pdb.h"
#include "tests/fuzz/fuzz_symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct identity identity;
	error_destroy(pdb_identity(bytes_of(data, size), &identity));
	error_destroy(pdb_find_source_text(bytes_of(data, size), &(bool){false}));
	fuzz_symbols(pdb_index, bytes_of(data, size));
	return 0;
}
