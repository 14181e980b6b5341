#include "symbols/kallsyms.h"
#include "tests/fuzz/fuzz_symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes text = bytes_of(data, size);
	SCOPED_VALUE(buffer_deinit) struct buffer kernel = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer module = {0};
	kallsyms_extract_kernel(&kernel, text);
	kallsyms_extract_module(&module, text, "[ath9k]", 0x1000);
	// No module's line may pass for the kernel's.
	if (bytes_find(buffer_bytes(&kernel), '\t') < buffer_size(&kernel))
		abort();
	fuzz_symbols(kallsyms_index, buffer_bytes(&module));
	// A stored extract may have come from an archive, and so be anything.
	fuzz_symbols(kallsyms_index, text);
	return 0;
}
