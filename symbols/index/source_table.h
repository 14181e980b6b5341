// The source files of an index that is being built. Only the builder and the writer use this.
#ifndef SYMFOLD_SYMBOLS_INDEX_SOURCE_TABLE_H
#define SYMFOLD_SYMBOLS_INDEX_SOURCE_TABLE_H

#include "base/map.h"
#include "base/string_pool.h"
#include "symbols/index/source_record.h"

// All but the kind are ids of strings.
struct source_row {
	uint32_t path, checksum_kind, checksum, text, url, build_directory;
};

// A zeroed table is empty.
struct source_table {
	VECTOR(struct source_row) rows;
	struct map row_of_path;
	uint64_t text_bytes;
};

void source_table_deinit(struct source_table *table);
MUST_USE struct symfold_error *source_table_add(struct source_table *table,
						struct string_pool *strings,
						const struct source_record *record);
// Adds the rows of `other`, whose ids are those of `other_strings`.
MUST_USE struct symfold_error *source_table_merge(struct source_table *table,
						  struct string_pool *strings,
						  const struct source_table *other,
						  const struct string_pool *other_strings);

#endif
