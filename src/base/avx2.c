#include "base/avx2.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC target("avx2")
#endif

#define XXH_INLINE_ALL
#define XXH_VECTOR 2 // XXH_AVX2
#include <xxhash.h>

struct hash128 avx2_hash128(struct bytes view)
{
	XXH128_hash_t hash = XXH3_128bits(view.data, view.size);
	// GCC 12 leaves this out here. The SSE code that follows then costs more than the hash.
	_mm256_zeroupper();
	return (struct hash128){hash.low64, hash.high64};
}

// A bit for each of 32 bytes.
static inline uint32_t positions_of(char byte, const uint8_t *data)
{
	__m256i bytes = _mm256_loadu_si256((const __m256i *)data);
	return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)));
}

size_t avx2_skip_indented(struct bytes text)
{
	size_t at = 0;
	for (; at + sizeof(__m256i) < text.size; at += sizeof(__m256i)) {
		const uint8_t *data = text.data + at;
		uint32_t ends = positions_of('\n', data) & ~positions_of('\t', data + 1);
		if (ends)
			return at + (size_t)__builtin_ctz(ends);
	}
	return at;
}

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
