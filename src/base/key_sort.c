#include "base/key_sort.h"

#include <string.h>

enum { MOST_INSERTED = 24, LEAST_DIGIT_BITS = 5, MOST_DIGIT_BITS = 8 };

static void sort_by_insertion(struct keyed_id *items, size_t count)
{
	for (size_t next = 1; next < count; next++) {
		struct keyed_id item = items[next];
		size_t at = next;
		for (; at && items[at - 1].key > item.key; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

static unsigned bit_width(uint64_t value)
{
	return 64 - (unsigned)__builtin_clzll(value);
}

// Each level takes at least LEAST_DIGIT_BITS of the keys, which bounds the recursion.
// NOLINTNEXTLINE(misc-no-recursion)
void key_sort(struct keyed_id *items, size_t count, struct keyed_id *scratch)
{
	if (count <= MOST_INSERTED) {
		sort_by_insertion(items, count);
		return;
	}
	uint64_t differing = 0;
	for (size_t i = 1; i < count; i++)
		differing |= items[i].key ^ items[0].key;
	if (!differing)
		return;

	// The digit starts at the highest bit that differs, and few items get few buckets.
	unsigned bits = MIN_OF(MAX_OF(bit_width(count) - 1, LEAST_DIGIT_BITS), MOST_DIGIT_BITS);
	unsigned shift = MAX_OF(bit_width(differing), bits) - bits;
	size_t mask = ((size_t)1 << bits) - 1, next[1 << MOST_DIGIT_BITS];
	memset(next, 0, (mask + 1) * sizeof(*next));
	for (size_t i = 0; i < count; i++)
		next[items[i].key >> shift & mask]++;
	for (size_t digit = 0, start = 0; digit <= mask; digit++) {
		size_t size = next[digit];
		next[digit] = start;
		start += size;
	}
	for (size_t i = 0; i < count; i++)
		scratch[next[items[i].key >> shift & mask]++] = items[i];
	memcpy(items, scratch, count * sizeof(*items));

	for (size_t digit = 0, start = 0; shift && digit <= mask; start = next[digit++]) {
		if (next[digit] - start > 1)
			key_sort(items + start, next[digit] - start, scratch);
	}
}
