// How the readers in this folder search an index's tables. Nothing outside it needs this.
#ifndef SYMFOLD_SYMBOLS_INDEX_ROWS_H
#define SYMFOLD_SYMBOLS_INDEX_ROWS_H

#include "base/cursor.h"
#include "symbols/index/index.h"
#include "symbols/index/layout.h"

// Rows of numbers, in columns of 1 to 8 bytes. Columns that are no wider than their values need
// make the index a quarter smaller, and still allow a binary search in place.
struct row_table {
	const uint8_t *rows; // at least 8 bytes of the index come before them
	size_t count, row_bytes;
	uint64_t base; // what the addresses in the first column count from
	uint8_t ends[INDEX_MOST_COLUMNS], unused_bits[INDEX_MOST_COLUMNS];
};

// The row that no search found.
#define NO_ROW SIZE_MAX

// Both are empty if the index lacks it.
struct bytes index_section(const struct index *index, enum index_section section);
const struct row_table *index_table(const struct index *index, enum index_section section);
// The piece that covers the address, or else `index` itself. See index_add_piece().
const struct index *index_piece_at(const struct index *index, uint64_t address);
// Start with the index itself. NULL after the last.
const struct index *index_next_piece(const struct index *piece);
// The scope of a span, or NO_ID. `span` may be NO_ROW.
uint32_t index_scope_of_span(const struct index *index, size_t span);

// One load serves every width. It ends where the cell does, so it never leaves the index.
static inline uint64_t row_cell(const struct row_table *table, size_t row, unsigned column)
{
	const uint8_t *end = table->rows + row * table->row_bytes + table->ends[column];
	return load_le64(end - sizeof(uint64_t)) >> table->unused_bits[column];
}

static inline uint64_t row_address(const struct row_table *table, size_t row)
{
	return table->base + row_cell(table, row, 0);
}

// A binary search for the last row that starts at or before an address.
struct row_search {
	const struct row_table *table;
	uint64_t key;
	size_t row, count;
};

static inline struct row_search row_search_for(const struct row_table *table, uint64_t address)
{
	return (struct row_search){.table = table,
				   .key = address - table->base,
				   .count = address >= table->base ? table->count : 0};
}

// No branch depends on the data: look-ups are random, and would mispredict half.
static inline void row_search_step(struct row_search *search)
{
	if (search->count <= 1)
		return;
	const struct row_table *table = search->table;
	size_t half = search->count / 2, middle = search->row + half;
	__builtin_prefetch(table->rows + (search->row + half / 2) * table->row_bytes);
	__builtin_prefetch(table->rows + (middle + half / 2) * table->row_bytes);
	search->row = row_cell(table, middle, 0) <= search->key ? middle : search->row;
	search->count -= half;
}

static inline size_t row_search_result(const struct row_search *search)
{
	return search->count && row_cell(search->table, search->row, 0) <= search->key ? search->row
										       : NO_ROW;
}

static inline size_t row_find(const struct row_table *table, uint64_t address)
{
	struct row_search search = row_search_for(table, address);
	while (search.count > 1)
		row_search_step(&search);
	return row_search_result(&search);
}

static inline struct bytes string_at(const struct index *index, uint64_t offset)
{
	struct cursor cursor = cursor_over(index_section(index, INDEX_STRINGS));
	cursor_seek(&cursor, offset);
	return cursor_bytes(&cursor, cursor_le32(&cursor));
}

#endif
