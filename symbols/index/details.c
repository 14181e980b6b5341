#include "symbols/index/details.h"

#include "symbols/index/rows.h"

void detailed_frames_deinit(struct detailed_frames *frames)
{
	vector_deinit(&frames->frames);
	vector_deinit(&frames->details);
}

static struct symfold_error *add_bare_line(const struct index *index, uint64_t address,
					   source_frames *frames)
{
	const struct row_table *lines = index_table(index, INDEX_LINES);
	size_t row = row_find(lines, address);
	if (row == NO_ROW || !row_cell(lines, row, LINE_FILE))
		return NULL;
	return vector_push(
		frames,
		(struct source_frame){.function = BYTES_LITERAL(""),
				      .file = string_at(index, row_cell(lines, row, LINE_FILE)),
				      .line = row_cell(lines, row, LINE_NUMBER)});
}

// Fills in the function's part of `detail`, and gives the call's part of its caller's.
static struct frame_detail read_scope(const struct index *index, struct bytes row,
				      struct frame_detail *detail)
{
	struct cursor cursor = cursor_over(row);
	struct frame_detail caller = {0};
	detail->start = cursor_le64(&cursor);
	detail->start_file = string_at(index, cursor_le32(&cursor));
	detail->start_line = cursor_le32(&cursor);
	caller.column = cursor_le32(&cursor);
	caller.discriminator = cursor_le32(&cursor);
	detail->flags = cursor_le32(&cursor);
	return caller;
}

struct symfold_error *index_lookup_details(const struct index *index, uint64_t address,
					   struct detailed_frames *out)
{
	index = index_piece_at(index, address);
	TRY(index_lookup(index, address, &out->frames));
	if (!out->frames.count)
		TRY(add_bare_line(index, address, &out->frames));

	struct frame_detail detail = {0};
	const struct row_table *columns = index_table(index, INDEX_COLUMNS);
	const struct row_table *scopes = index_table(index, INDEX_SCOPES);
	size_t column = row_find(columns, address);
	if (column != NO_ROW)
		detail = (struct frame_detail){
			.column = row_cell(columns, column, COLUMN_NUMBER),
			.discriminator = row_cell(columns, column, COLUMN_DISCRIMINATOR)};
	uint64_t scope =
		index_scope_of_span(index, row_find(index_table(index, INDEX_SPANS), address));
	out->details.count = 0;
	while (out->details.count < out->frames.count) {
		struct frame_detail caller = {0};
		struct bytes row;
		if (scope < scopes->count &&
		    bytes_slice(index_section(index, INDEX_SCOPE_DETAILS),
				scope * INDEX_SCOPE_DETAIL_BYTES, INDEX_SCOPE_DETAIL_BYTES, &row)) {
			caller = read_scope(index, row, &detail);
			scope = row_cell(scopes, scope, SCOPE_PARENT);
		}
		TRY(vector_push(&out->details, detail));
		detail = caller;
	}
	return NULL;
}

static const struct row_table *rows_of(const struct index *index, enum symbol_table_kind table)
{
	return index_table(index, table == SYMBOLS_FULL ? INDEX_SYMBOLS : INDEX_EXPORTS);
}

size_t index_symbol_count(const struct index *index, enum symbol_table_kind table)
{
	return rows_of(index, table)->count;
}

struct table_symbol index_symbol_at(const struct index *index, enum symbol_table_kind table,
				    size_t position)
{
	const struct row_table *rows = rows_of(index, table);
	uint64_t flags = row_cell(rows, position, SYMBOL_FLAGS);
	return (struct table_symbol){
		.start = row_address(rows, position),
		.end = row_cell(rows, position, SYMBOL_END),
		.name = string_at(index, row_cell(rows, position, SYMBOL_NAME)),
		.file = string_at(index, row_cell(rows, position, SYMBOL_FILE)),
		.is_sized = flags & INDEX_SYMBOL_SIZED,
		.is_data = flags & INDEX_SYMBOL_DATA,
	};
}

size_t index_symbols_up_to(const struct index *index, enum symbol_table_kind table,
			   uint64_t address)
{
	size_t row = row_find(rows_of(index, table), address);
	return row == NO_ROW ? 0 : row + 1;
}

bool index_find_symbol(const struct index *index, enum symbol_table_kind table, uint64_t address,
		       struct table_symbol *out)
{
	size_t count = index_symbols_up_to(index, table, address);
	if (!count)
		return false;
	*out = index_symbol_at(index, table, count - 1);
	return address < out->end;
}

bool index_next_symbol_named(const struct index *index, enum symbol_table_kind table,
			     struct bytes name, size_t *position, struct table_symbol *out)
{
	while (*position < index_symbol_count(index, table)) {
		*out = index_symbol_at(index, table, (*position)++);
		if (bytes_equal(bytes_head(out->name, name.size), name) &&
		    (out->name.size == name.size || out->name.data[name.size] == '@'))
			return true;
	}
	return false;
}
