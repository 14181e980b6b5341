#include "base/table.h"

#include "base/huge_pages.h"

enum { FIRST_SLOT_COUNT = 16, MOST_ENTRIES = 1 << 30 };

void table_deinit(struct table *table)
{
	free(table->slots);
	*table = (struct table){0};
}

struct symfold_error *table_reset(struct table *table, size_t expected_count)
{
	size_t slot_count = FIRST_SLOT_COUNT;
	while (slot_count / 2 < MIN_OF(expected_count, MOST_ENTRIES))
		slot_count *= 2;
	table_deinit(table);
	TRY(ALLOCATE_LARGE(table->slots, slot_count));
	table->mask = (uint32_t)(slot_count - 1);
	return NULL;
}

static void place(struct table *table, struct table_slot slot)
{
	uint32_t position = slot.hash;
	while (table->slots[position & table->mask].id_plus_one)
		position++;
	table->slots[position & table->mask] = slot;
}

static struct symfold_error *grow(struct table *table)
{
	size_t old_count = table->slots ? (size_t)table->mask + 1 : 0;
	size_t new_count = MAX_OF(2 * old_count, FIRST_SLOT_COUNT);
	struct table grown = {.mask = (uint32_t)(new_count - 1), .count = table->count};
	TRY(ALLOCATE_LARGE(grown.slots, new_count));
	// Half of the slots are empty, so a branch on that would be mispredicted all the time.
	for (size_t i = 0, kept = 0; i < old_count; i++) {
		table->slots[kept] = table->slots[i];
		kept += table->slots[i].id_plus_one != 0;
	}
	for (size_t i = 0; i < table->count; i++)
		place(&grown, table->slots[i]);
	free(table->slots);
	*table = grown;
	return NULL;
}

struct symfold_error *table_insert(struct table *table, uint64_t hash, size_t id)
{
	if (id >= NO_ID || table->count >= MOST_ENTRIES)
		return error_create(ERROR_LIMIT, "more than %d distinct items", MOST_ENTRIES);
	if (!table->slots || table->count > table->mask / 2)
		TRY(grow(table));
	place(table, (struct table_slot){(uint32_t)hash, (uint32_t)id + 1});
	table->count++;
	return NULL;
}

void table_remove(struct table *table, uint64_t hash, uint32_t id)
{
	uint32_t mask = table->mask, hole = (uint32_t)hash & mask;
	while (table->slots[hole].id_plus_one != id + 1)
		hole = (hole + 1) & mask;
	// Pull back each later entry that the hole would cut off from its home slot.
	for (uint32_t at = (hole + 1) & mask; table->slots[at].id_plus_one; at = (at + 1) & mask) {
		if (((at - table->slots[at].hash) & mask) >= ((at - hole) & mask)) {
			table->slots[hole] = table->slots[at];
			hole = at;
		}
	}
	table->slots[hole] = (struct table_slot){0};
	table->count--;
}
