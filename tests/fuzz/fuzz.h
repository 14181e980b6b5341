// What every libFuzzer target defines.
#ifndef SYMFOLD_TESTS_FUZZ_H
#define SYMFOLD_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
