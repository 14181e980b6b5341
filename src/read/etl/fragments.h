// The pieces that ETW logs stacks in, each kept once. A piece comes as
// addresses, or as a key that a later record defines.
#ifndef SYMFOLD_READ_ETL_FRAGMENTS_H
#define SYMFOLD_READ_ETL_FRAGMENTS_H

#include "base/arena.h"
#include "base/map.h"

// A reference to a fragment. 0 is none.
typedef uint32_t fragment_ref;

// Leaf first, and never empty.
struct fragment {
	struct hash128 hash;
	const uint64_t *addresses;
	uint32_t depth;
	uint32_t kernel_depth; // so many of the first addresses are the kernel's
};

// Addresses as a record holds them.
struct raw_fragment {
	// It stands in for the addresses, which saves fetching them to compare.
	struct hash128 hash;
	const uint8_t *data;
	uint32_t depth, pointer_size;
	uint64_t outermost; // the last address, or 0
};

static inline uint64_t raw_fragment_address(const struct raw_fragment *raw, size_t index)
{
	const uint8_t *data = raw->data + index * raw->pointer_size;
	return raw->pointer_size == 4 ? load_le32(data) : load_le64(data);
}

static inline void raw_fragment_init(struct raw_fragment *raw, struct bytes addresses,
				     unsigned pointer_size)
{
	raw->data = addresses.data;
	raw->pointer_size = pointer_size;
	raw->depth = (uint32_t)(pointer_size == 4 ? addresses.size / 4 : addresses.size / 8);
	raw->outermost = raw->depth ? raw_fragment_address(raw, raw->depth - 1) : 0;
	raw->hash = hash_bytes128(addresses, pointer_size);
}

// Set `kernel_start` and zero the rest.
struct fragments {
	uint64_t kernel_start;
	VECTOR(struct fragment) items;
	struct table table;
	struct arena arena;
	// For each life of a key, its fragment's id, or 0 while it is undefined.
	u32_vector key_lives;
	struct map open_keys[2]; // user and kernel: key to life
};

void fragments_deinit(struct fragments *fragments);
// `out` is 0 if there is no address.
MUST_USE struct symfold_error *fragments_add(struct fragments *fragments,
					     const struct raw_fragment *raw, fragment_ref *out);
MUST_USE struct symfold_error *fragments_use_key(struct fragments *fragments, uint64_t key,
						 bool in_kernel, fragment_ref *out);
// Gives the key's earlier uses their addresses, and frees it.
MUST_USE struct symfold_error *fragments_define_key(struct fragments *fragments, uint64_t key,
						    const struct raw_fragment *raw);
size_t fragments_undefined_keys(const struct fragments *fragments);

static inline bool fragments_end_in_kernel(const struct fragments *fragments,
					   const struct raw_fragment *raw)
{
	return raw->outermost >= fragments->kernel_start;
}

enum { FRAGMENT_KEYED_BIT = 31 };

// One more than an index in `items`; 0 for none, and for a key that was never defined.
static inline uint32_t fragments_id(const struct fragments *fragments, fragment_ref ref)
{
	return ref >> FRAGMENT_KEYED_BIT ? fragments->key_lives.items[ref & INT32_MAX] : ref;
}

static inline void fragments_prefetch(const struct fragments *fragments, uint32_t id)
{
	if (id)
		__builtin_prefetch(&fragments->items.items[id - 1]);
}

static inline void fragments_prefetch_addresses(const struct fragments *fragments, uint32_t id)
{
	enum { ADDRESSES_PER_CACHE_LINE = 8 };
	for (size_t i = 0; id && i < fragments->items.items[id - 1].depth;
	     i += ADDRESSES_PER_CACHE_LINE)
		__builtin_prefetch(fragments->items.items[id - 1].addresses + i);
}

#endif
