// The one hash table: open addressing from a hash to 32-bit ids. The caller
// keeps the items, usually in a vector, and compares the candidates:
//
//	TABLE_FOR_EACH_MATCH(id, &table, hash)
//		if (same(&items[id], wanted))
//			return id;
//	TRY(table_insert(&table, hash, new_id));
#ifndef SYMFOLD_BASE_TABLE_H
#define SYMFOLD_BASE_TABLE_H

#include "base/error.h"

struct table_slot {
	uint32_t hash;
	uint32_t id_plus_one; // 0 in an empty slot
};

// A zeroed table is empty.
struct table {
	struct table_slot *slots;
	uint32_t mask, count;
};

void table_deinit(struct table *table);
// Empties the table, and makes room for so many entries.
MUST_USE struct symfold_error *table_reset(struct table *table, size_t expected_count);
// Does not look for an equal item. An id of NO_ID or more is ERROR_LIMIT.
MUST_USE struct symfold_error *table_insert(struct table *table, uint64_t hash, size_t id);
// The entry must be present.
void table_remove(struct table *table, uint64_t hash, uint32_t id);

// The next id with this hash from `*position` on, or NO_ID.
static inline uint32_t table_next(const struct table *table, uint32_t hash, uint32_t *position)
{
	if (UNLIKELY(!table->slots))
		return NO_ID;
	for (;;) {
		struct table_slot slot = table->slots[(*position)++ & table->mask];
		if (!slot.id_plus_one || slot.hash == hash)
			return slot.id_plus_one - 1;
	}
}

#define TABLE_FOR_EACH_MATCH(id, table, hash)                                                      \
	for (uint32_t id, id##_hash = (uint32_t)(hash), id##_position = id##_hash;                 \
	     (id = table_next((table), id##_hash, &id##_position)) != NO_ID;)

// For a batch of look-ups: prefetch every slot, then every item, and then look up.
static inline void table_prefetch(const struct table *table, uint64_t hash)
{
	if (table->slots)
		__builtin_prefetch(&table->slots[hash & table->mask]);
}

// False if there is no such item.
static inline bool table_prefetch_item(const struct table *table, uint64_t hash, const void *items,
				       size_t item_size)
{
	uint32_t position = (uint32_t)hash, id = table_next(table, (uint32_t)hash, &position);
	if (id == NO_ID)
		return false;
	__builtin_prefetch((const char *)items + id * item_size);
	__builtin_prefetch((const char *)items + (id + 1) * item_size - 1);
	return true;
}

#define TABLE_PREFETCH_ITEM(table, hash, items)                                                    \
	table_prefetch_item((table), (hash), (items), sizeof(*(items)))

#endif
