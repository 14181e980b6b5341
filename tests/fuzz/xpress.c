#include <assert.h>

#include "read/etl/xpress.h"
#include "tests/fuzz/fuzz.h"

// The first two bytes give the room. Less room must give a prefix of the same bytes.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;
	size_t room = load_le16(data) + (size_t)2;
	struct bytes packed = bytes_of(data + 2, size - 2);
	uint8_t *whole = malloc(room), *half = malloc(room / 2);
	assert(whole && half);
	size_t whole_size = xpress_unpack(packed, whole, room);
	size_t half_size = xpress_unpack(packed, half, room / 2);
	assert(whole_size <= room && half_size == MIN_OF(whole_size, room / 2));
	assert(!memcmp(whole, half, half_size));
	free(whole);
	free(half);
	return 0;
}
