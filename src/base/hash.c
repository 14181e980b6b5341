#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(struct bytes view, uint64_t seed)
{
	// XXH3 derives a new secret for every seeded long input, so mix the seed in afterwards.
	return XXH3_64bits(view.data, view.size) ^ hash_u64(seed);
}

struct hash128 hash_bytes128(struct bytes view, uint64_t seed)
{
	XXH128_hash_t hash = XXH3_128bits(view.data, view.size);
	return (struct hash128){hash.low64 ^ hash_u64(seed), hash.high64 + seed};
}
