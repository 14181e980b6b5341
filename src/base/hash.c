#include "base/hash.h"

#include "base/avx2.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(struct bytes view, uint64_t seed)
{
	// XXH3 derives a new secret for every seeded long input, so mix the seed in afterwards.
	return XXH3_64bits(view.data, view.size) ^ hash_u64(seed);
}

static struct hash128 hash_unseeded(struct bytes view)
{
#ifdef __x86_64__
	if (view.size > XXH3_MIDSIZE_MAX && cpu_has_avx2())
		return avx2_hash128(view);
#endif
	XXH128_hash_t hash = XXH3_128bits(view.data, view.size);
	return (struct hash128){hash.low64, hash.high64};
}

struct hash128 hash_bytes128(struct bytes view, uint64_t seed)
{
	struct hash128 hash = hash_unseeded(view);
	return (struct hash128){hash.low ^ hash_u64(seed), hash.high + seed};
}
