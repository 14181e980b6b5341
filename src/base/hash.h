// Hashes for tables and for fingerprints. The values are the same on every machine.
#ifndef SYMFOLD_BASE_HASH_H
#define SYMFOLD_BASE_HASH_H

#include "base/bytes.h"

struct hash128 {
	uint64_t low, high;
};

uint64_t hash_bytes(struct bytes view, uint64_t seed);
// Wide enough to stand in for the bytes themselves.
struct hash128 hash_bytes128(struct bytes view, uint64_t seed);

static inline uint64_t hash_u64(uint64_t value)
{
	value = (value ^ (value >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
	return value ^ (value >> 29);
}

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
	return hash_u64(hash_u64(a) + b);
}

#endif
