#include "symbols/jit/perf_map.h"
#include "tests/fuzz/fuzz_jit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED_VALUE(jit_methods_deinit) struct jit_methods methods = {0};
	error_destroy(perf_map_parse(bytes_of(data, size), &methods));
	fuzz_jit_methods(&methods);
	return 0;
}
