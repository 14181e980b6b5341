#include "symbols/index/source_table.h"

#include "base/limits.h"

enum { CHECKSUM_MOST_BYTES = 32 };

void source_table_deinit(struct source_table *table)
{
	vector_deinit(&table->rows);
	map_deinit(&table->row_of_path);
}

// Assemblers write zeros for a file whose checksum they were not told.
static bool has_checksum(const struct source_record *record)
{
	static const uint8_t zeros[CHECKSUM_MOST_BYTES];
	return record->checksum_kind && record->checksum.size <= CHECKSUM_MOST_BYTES &&
	       !bytes_equal(record->checksum, bytes_of(zeros, record->checksum.size));
}

static struct symfold_error *add_checksum(struct source_row *row, struct string_pool *strings,
					  const struct source_record *record)
{
	if (record->checksum_kind == CHECKSUM_CONFLICT)
		row->checksum_kind = CHECKSUM_CONFLICT;
	if (!has_checksum(record))
		return NULL;
	if (!row->checksum_kind) {
		row->checksum_kind = record->checksum_kind;
		return string_pool_intern(strings, record->checksum, &row->checksum);
	}
	if (row->checksum_kind == record->checksum_kind &&
	    !bytes_equal(string_pool_bytes(strings, row->checksum), record->checksum))
		row->checksum_kind = CHECKSUM_CONFLICT;
	return NULL;
}

static struct symfold_error *add_text(struct source_table *table, struct source_row *row,
				      struct string_pool *strings, struct bytes text)
{
	if (!text.size || text.size > LIMIT_SOURCE_BYTES)
		return NULL;
	if (row->text && !bytes_equal(string_pool_bytes(strings, row->text), text))
		row->checksum_kind = CHECKSUM_CONFLICT;
	if (row->text || table->text_bytes + text.size > LIMIT_EMBEDDED_SOURCES_BYTES)
		return NULL;
	table->text_bytes += text.size;
	return string_pool_intern(strings, text, &row->text);
}

struct symfold_error *source_table_add(struct source_table *table, struct string_pool *strings,
				       const struct source_record *record)
{
	uint32_t path;
	uint64_t *row_plus_one;
	TRY(string_pool_intern(strings, record->path, &path));
	TRY(map_slot(&table->row_of_path, path, &row_plus_one));
	if (!*row_plus_one) {
		TRY(vector_push(&table->rows, (struct source_row){.path = path}));
		*row_plus_one = table->rows.count;
	}
	struct source_row *row = &table->rows.items[*row_plus_one - 1];
	TRY(add_checksum(row, strings, record));
	TRY(add_text(table, row, strings, record->text));
	if (!row->url && record->url.size <= LIMIT_SOURCE_URL_BYTES)
		TRY(string_pool_intern(strings, record->url, &row->url));
	if (!row->build_directory && record->build_directory.size <= LIMIT_SOURCE_PATH_BYTES)
		TRY(string_pool_intern(strings, record->build_directory, &row->build_directory));
	return NULL;
}

struct symfold_error *source_table_merge(struct source_table *table, struct string_pool *strings,
					 const struct source_table *other,
					 const struct string_pool *other_strings)
{
	VECTOR_FOR_EACH(row, &other->rows) {
		struct source_record record = {
			.path = string_pool_bytes(other_strings, row->path),
			.checksum_kind = row->checksum_kind,
			.checksum = string_pool_bytes(other_strings, row->checksum),
			.text = string_pool_bytes(other_strings, row->text),
			.url = string_pool_bytes(other_strings, row->url),
			.build_directory = string_pool_bytes(other_strings, row->build_directory),
		};
		TRY(source_table_add(table, strings, &record));
	}
	return NULL;
}
