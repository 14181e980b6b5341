#include "symbols/pdb/pe.h"
#include "tests/fuzz/fuzz_symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pe_identity identity = {0};
	error_destroy(pe_identity(bytes_of(data, size), &identity));
	if (identity.pdb.name && strlen(identity.pdb.name) > size)
		abort();
	struct pe_portable_pdb portable;
	error_destroy(pe_portable_pdb(bytes_of(data, size), &portable));
	fuzz_symbols(pe_index_exports, bytes_of(data, size));
	return 0;
}
