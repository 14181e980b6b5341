#include "symbols/index/sources.h"

#include "base/text.h"
#include "symbols/index/rows.h"

// Where a field is in its row.
enum {
	SOURCE_PATH_AT = 0,
	SOURCE_CHECKSUM_KIND_AT = 4,
	SOURCE_CHECKSUM_AT = 8,
	SOURCE_TEXT_AT = 12,
	SOURCE_URL_AT = 16,
	SOURCE_BUILD_DIRECTORY_AT = 20,
};

static struct source_record record_of(const struct index *index, const uint8_t *row)
{
	uint32_t kind = load_le32(row + SOURCE_CHECKSUM_KIND_AT);
	return (struct source_record){
		.path = string_at(index, load_le32(row + SOURCE_PATH_AT)),
		.checksum_kind = MIN_OF(kind, CHECKSUM_CONFLICT),
		.checksum = string_at(index, load_le32(row + SOURCE_CHECKSUM_AT)),
		.text = string_at(index, load_le32(row + SOURCE_TEXT_AT)),
		.url = string_at(index, load_le32(row + SOURCE_URL_AT)),
		.build_directory = string_at(index, load_le32(row + SOURCE_BUILD_DIRECTORY_AT)),
	};
}

static struct symfold_error *find_in_piece(const struct index *index, struct bytes path,
					   struct source_record *out)
{
	struct bytes rows = index_section(index, INDEX_SOURCES);
	bool was_cleaned = memmem(path.data, path.size, TEXT_REPLACEMENT, strlen(TEXT_REPLACEMENT));
	bool is_found = false;
	SCOPED_VALUE(buffer_deinit) struct buffer clean = {0};
	for (size_t at = 0; at + INDEX_SOURCE_BYTES <= rows.size; at += INDEX_SOURCE_BYTES) {
		struct bytes stored = string_at(index, load_le32(rows.data + at + SOURCE_PATH_AT));
		if (was_cleaned) {
			buffer_clear(&clean);
			text_append_clean(&clean, stored);
			stored = buffer_bytes(&clean);
		}
		if (!bytes_equal(stored, path))
			continue;
		*out = record_of(index, rows.data + at);
		// Two paths look alike once they are cleaned, so their lines are mixed.
		if (is_found)
			out->checksum_kind = CHECKSUM_CONFLICT;
		is_found = true;
	}
	return buffer_check(&clean);
}

struct symfold_error *index_find_source(const struct index *index, struct bytes path,
					struct source_record *out)
{
	struct source_record best = {0};
	for (const struct index *piece = index; piece; piece = index_next_piece(piece)) {
		struct source_record record = {0};
		TRY(find_in_piece(piece, path, &record));
		bool conflicts = record.checksum_kind == CHECKSUM_CONFLICT ||
				 best.checksum_kind == CHECKSUM_CONFLICT ||
				 (record.checksum_kind == best.checksum_kind &&
				  !bytes_equal(record.checksum, best.checksum));
		if (!best.path.size || (!best.checksum_kind && record.checksum_kind))
			best = record;
		if (conflicts)
			best.checksum_kind = CHECKSUM_CONFLICT;
	}
	if (best.path.size)
		*out = best;
	return NULL;
}

struct walk {
	const struct index *index;
	bool (*visit)(void *context, struct bytes name);
	void *context;
	uint64_t last_name;
};

static bool visit_scope(struct walk *walk, uint64_t scope)
{
	const struct row_table *scopes = index_table(walk->index, INDEX_SCOPES);
	if (scope >= scopes->count || row_cell(scopes, scope, SCOPE_NAME) == walk->last_name)
		return true;
	walk->last_name = row_cell(scopes, scope, SCOPE_NAME);
	return walk->visit(walk->context, string_at(walk->index, walk->last_name));
}

// The offset of the path among the strings, or 0.
static uint32_t reference_to(const struct index *index, struct bytes path)
{
	struct bytes rows = index_section(index, INDEX_SOURCES);
	for (size_t at = 0; at + INDEX_SOURCE_BYTES <= rows.size; at += INDEX_SOURCE_BYTES) {
		if (bytes_equal(string_at(index, load_le32(rows.data + at + SOURCE_PATH_AT)), path))
			return load_le32(rows.data + at + SOURCE_PATH_AT);
	}
	return 0;
}

static bool visit_functions_of_piece(struct walk *walk, struct bytes path)
{
	const struct index *piece = walk->index;
	uint32_t file = reference_to(piece, path);
	const struct row_table *lines = index_table(piece, INDEX_LINES);
	for (size_t row = 0; file && row < lines->count; row++) {
		if (row_cell(lines, row, LINE_FILE) != file)
			continue;
		size_t span = row_find(index_table(piece, INDEX_SPANS), row_address(lines, row));
		if (!visit_scope(walk, index_scope_of_span(piece, span)))
			return false;
	}
	const struct row_table *scopes = index_table(piece, INDEX_SCOPES);
	for (size_t row = 0; file && row < scopes->count; row++) {
		if (row_cell(scopes, row, SCOPE_CALL_FILE) == file &&
		    !visit_scope(walk, row_cell(scopes, row, SCOPE_PARENT)))
			return false;
	}
	return true;
}

void index_visit_functions_of_file(const struct index *index, struct bytes path,
				   bool (*visit)(void *context, struct bytes name), void *context)
{
	for (const struct index *piece = index; piece; piece = index_next_piece(piece)) {
		struct walk walk = {.index = piece, .visit = visit, .context = context};
		if (!visit_functions_of_piece(&walk, path))
			return;
	}
}

void index_visit_lines_of_file(const struct index *index, struct bytes path,
			       void (*visit)(void *context, uint32_t line), void *context)
{
	for (const struct index *piece = index; piece; piece = index_next_piece(piece)) {
		uint32_t file = reference_to(piece, path);
		const struct row_table *lines = index_table(piece, INDEX_LINES);
		for (size_t row = 0; file && row < lines->count; row++) {
			if (row_cell(lines, row, LINE_FILE) == file)
				visit(context, row_cell(lines, row, LINE_NUMBER));
		}
	}
}

struct symfold_error *index_remove_source_text(const struct index *index, struct buffer *out)
{
	struct bytes whole = index_bytes(index), rows = index_section(index, INDEX_SOURCES);
	for (size_t at = 0; at + INDEX_SOURCE_BYTES <= rows.size; at += INDEX_SOURCE_BYTES) {
		const uint8_t *reference = rows.data + at + SOURCE_TEXT_AT;
		struct bytes text = string_at(index, load_le32(reference));
		if (!text.size)
			continue;
		if (!buffer_size(out))
			buffer_append(out, whole);
		TRY(buffer_check(out));
		memset(out->text.items + (text.data - whole.data), 0, text.size);
		memset(out->text.items + (reference - whole.data), 0, sizeof(uint32_t));
	}
	if (!buffer_size(out))
		return NULL;
	out->text.items[index_section(index, INDEX_INFO).data - whole.data] |= INDEX_TEXT_REMOVED;
	uint64_t checksum = htole64(index_checksum(buffer_bytes(out)));
	memcpy(out->text.items + INDEX_CHECKSUM_AT, &checksum, sizeof(checksum));
	return NULL;
}
