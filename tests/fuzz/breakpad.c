#include "symbols/breakpad/breakpad.h"
#include "tests/fuzz/fuzz_symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_symbols(breakpad_index, bytes_of(data, size));
	return 0;
}
