#include "symbols/jit/jitdump.h"
#include "tests/fuzz/fuzz_jit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED_VALUE(jit_methods_deinit) struct jit_methods methods = {0};
	struct jitdump_header header;
	if (jitdump_read_header(bytes_of(data, size), &header))
		return 0;
	error_destroy(jitdump_parse(&header, &methods));
	fuzz_jit_methods(&methods);
	return 0;
}
