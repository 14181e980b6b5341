// Lays out what the builder has settled. Only the builder uses this.
#ifndef SYMFOLD_SYMBOLS_INDEX_WRITER_H
#define SYMFOLD_SYMBOLS_INDEX_WRITER_H

#include "base/string_pool.h"
#include "symbols/index/builder.h"
#include "symbols/index/intervals.h"
#include "symbols/index/source_table.h"

struct symbol_row {
	uint64_t start, end;
	uint32_t name, file, flags;
	uint32_t order;
};

typedef VECTOR(struct symbol_row) symbol_rows;

struct index_content {
	struct string_pool strings;
	VECTOR(struct index_scope) scopes;
	// Both sorted, and perhaps overlapping.
	intervals spans;  // a scope, perhaps with INDEX_AMBIGUOUS
	intervals lines;  // a file in the high half, a line in the low
	intervals bounds; // sorted; each value is a function's start
	struct source_table sources;
	struct wanted_addresses blocks; // that a partial index covers, if it is one of blocks

	// Only for a detailed index.
	intervals columns; // like `lines`: a discriminator in the high half, a column in the low
	VECTOR(struct scope_detail) scope_details;
	symbol_rows symbol_tables[SYMBOL_TABLE_COUNT]; // sorted
};

MUST_USE struct symfold_error *index_write(const struct index_content *content,
					   const struct index_info *info, unsigned jobs,
					   struct buffer *out);

#endif
