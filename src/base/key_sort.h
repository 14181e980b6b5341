// A radix sort of ids by 64-bit keys. It saves qsort's call for each comparison, and the branch
// after it that cannot be predicted. No input makes it slower than linear.
#ifndef SYMFOLD_BASE_KEY_SORT_H
#define SYMFOLD_BASE_KEY_SORT_H

#include "base/scope.h"

struct keyed_id {
	uint64_t key;
	uint32_t id;
};

// Equal keys keep their order. `scratch` must have room for as many items.
void key_sort(struct keyed_id *items, size_t count, struct keyed_id *scratch);

#endif
