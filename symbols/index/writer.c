#include "symbols/index/writer.h"

#include "base/workers.h"
#include "symbols/index/layout.h"

struct writer {
	const struct index_content *content;
	const struct index_info *info;
	struct buffer *out;
	u32_vector string_offsets;
	// Of the table that is being written.
	struct table_header header;
	size_t row_bytes;
	uint64_t table_end; // of its last row; 0 before any
};

static void put32(struct buffer *out, uint32_t value)
{
	value = htole32(value);
	buffer_append(out, bytes_of(&value, sizeof(value)));
}

static void put64(struct buffer *out, uint64_t value)
{
	value = htole64(value);
	buffer_append(out, bytes_of(&value, sizeof(value)));
}

static void patch64(struct buffer *out, size_t offset, uint64_t value)
{
	value = htole64(value);
	memcpy(out->text.items + offset, &value, sizeof(value));
}

static void put_text(struct buffer *out, const char *text)
{
	buffer_append(out, bytes_of(text ?: "", strlen(text ?: "") + 1));
}

static struct symfold_error *write_info(struct writer *writer)
{
	const struct index_info *info = writer->info;
	struct buffer *out = writer->out;
	put32(out, INDEX_REVISION << INDEX_REVISION_SHIFT | (info->partial ? INDEX_PARTIAL : 0) |
			   (info->lacks_files ? INDEX_LACKS_FILES : 0) |
			   (info->is_detailed ? INDEX_DETAILED : 0) |
			   (info->segments.offsets_known ? INDEX_OFFSETS_KNOWN : 0));
	put32(out, info->richness);
	put32(out, info->machine);
	put64(out, info->text_address);
	put64(out, info->stext_address);

	put32(out, info->id.kind);
	put32(out, info->id.size);
	buffer_append(out, bytes_of(info->id.bytes, info->id.size));
	put32(out, info->id.age);
	put32(out, info->id.timestamp);
	put32(out, info->id.image_size);
	put_text(out, info->id.name);

	put32(out, info->segments.count);
	for (uint32_t i = 0; i < info->segments.count; i++) {
		const struct segment *segment = &info->segments.items[i];
		put64(out, segment->address);
		put64(out, segment->offset);
		put64(out, segment->size);
		put32(out, segment->executable);
	}
	put_text(out, info->source);
	put_text(out, info->warning);
	if (info->lacks_files)
		put_text(out, info->missing_units);
	put64(out, info->code_digest);
	return NULL;
}

static uint8_t width_of(uint64_t largest)
{
	return (uint8_t)(sizeof(uint64_t) - __builtin_clzll(largest | 1) / 8);
}

// `largest` bounds the values of each column, where addresses count from `base`.
static void start_table(struct writer *writer, uint64_t base, const uint64_t *largest,
			size_t column_count)
{
	writer->header = (struct table_header){.base = base};
	writer->row_bytes = writer->table_end = 0;
	for (size_t column = 0; column < column_count; column++)
		writer->row_bytes += writer->header.widths[column] = width_of(largest[column]);
	put64(writer->out, base);
	buffer_append(writer->out, bytes_of(writer->header.widths, INDEX_MOST_COLUMNS));
}

// Each cell is cut to its column's width, so all ones stay all ones.
static void put_row(struct writer *writer, const uint64_t *cells)
{
	uint8_t row[(INDEX_MOST_COLUMNS + 1) * sizeof(uint64_t)];
	for (size_t column = 0, at = 0; at < writer->row_bytes;) {
		uint64_t cell = htole64(cells[column] - (column ? 0 : writer->header.base));
		memcpy(row + at, &cell, sizeof(cell));
		at += writer->header.widths[column++];
	}
	buffer_append(writer->out, bytes_of(row, writer->row_bytes));
}

// A table of ranges: an address, and then the cells that an interval's value stands for.
enum { MOST_RANGE_COLUMNS = 3 };

struct range_table {
	size_t column_count;
	void (*fill)(const struct writer *writer, uint64_t value, uint64_t *cells);
	uint64_t nothing; // in each cell of a row that stands for a gap
};

struct range_writing {
	struct writer *writer;
	const struct range_table *table;
};

static void put_gap(struct writer *writer, const struct range_table *table)
{
	put_row(writer,
		(uint64_t[MOST_RANGE_COLUMNS]){writer->table_end, table->nothing, table->nothing});
}

// A row lasts until the next one starts, so a gap needs a row that says "nothing".
static struct symfold_error *put_range(void *context, const struct interval *piece)
{
	const struct range_writing *writing = context;
	struct writer *writer = writing->writer;
	if (writer->table_end && writer->table_end != piece->start)
		put_gap(writer, writing->table);
	uint64_t cells[MOST_RANGE_COLUMNS] = {piece->start};
	writing->table->fill(writer, piece->value, cells);
	put_row(writer, cells);
	writer->table_end = piece->end;
	return NULL;
}

// Where a gap is all ones, `largest` must bound the values and leave room for that. Otherwise it
// starts zeroed, and the list's own values decide the widths.
static struct symfold_error *write_ranges(struct writer *writer, const intervals *list,
					  const struct range_table *table, uint64_t *largest)
{
	if (!list->count)
		return NULL;
	uint64_t base = list->items[0].start;
	VECTOR_FOR_EACH(range, list) {
		uint64_t cells[MOST_RANGE_COLUMNS] = {range->end - base};
		if (!table->nothing)
			table->fill(writer, range->value, cells);
		for (size_t column = 0; column < table->column_count; column++)
			largest[column] |= cells[column];
	}
	start_table(writer, base, largest, table->column_count);
	TRY(intervals_flatten(list, put_range, &(struct range_writing){writer, table}));
	put_gap(writer, table);
	return NULL;
}

static void fill_span(const struct writer *writer, uint64_t value, uint64_t *cells)
{
	uint64_t top_bit = UINT64_C(1) << (8 * writer->header.widths[SPAN_SCOPE] - 1);
	cells[SPAN_SCOPE] = (value & ~INDEX_AMBIGUOUS) | (value & INDEX_AMBIGUOUS ? top_bit : 0);
}

static struct symfold_error *write_spans(struct writer *writer)
{
	static const struct range_table table = {
		.column_count = SPAN_COLUMNS, .fill = fill_span, .nothing = UINT64_MAX};
	// With room for the top bit, and for all ones to be no scope.
	uint64_t largest[SPAN_COLUMNS] = {[SPAN_SCOPE] = 2 * writer->content->scopes.count};
	return write_ranges(writer, &writer->content->spans, &table, largest);
}

static void fill_line(const struct writer *writer, uint64_t value, uint64_t *cells)
{
	cells[LINE_FILE] = writer->string_offsets.items[value >> 32];
	cells[LINE_NUMBER] = (uint32_t)value;
}

static struct symfold_error *write_lines(struct writer *writer)
{
	static const struct range_table table = {.column_count = LINE_COLUMNS, .fill = fill_line};
	return write_ranges(writer, &writer->content->lines, &table, (uint64_t[LINE_COLUMNS]){0});
}

static void fill_bound(const struct writer *writer, uint64_t value, uint64_t *cells)
{
	cells[BOUND_START] = value;
}

static struct symfold_error *write_bounds(struct writer *writer)
{
	static const struct range_table table = {
		.column_count = BOUND_COLUMNS, .fill = fill_bound, .nothing = UINT64_MAX};
	uint64_t largest[BOUND_COLUMNS] = {[BOUND_START] = UINT64_MAX};
	return write_ranges(writer, &writer->content->bounds, &table, largest);
}

static void fill_column(const struct writer *writer, uint64_t value, uint64_t *cells)
{
	cells[COLUMN_NUMBER] = (uint32_t)value;
	cells[COLUMN_DISCRIMINATOR] = value >> 32;
}

static struct symfold_error *write_columns(struct writer *writer)
{
	static const struct range_table table = {.column_count = COLUMN_COLUMNS,
						 .fill = fill_column};
	return write_ranges(writer, &writer->content->columns, &table,
			    (uint64_t[COLUMN_COLUMNS]){0});
}

static struct symfold_error *write_scopes(struct writer *writer)
{
	const uint32_t *offsets = writer->string_offsets.items;
	// With room for all ones to be no parent.
	uint64_t largest[SCOPE_COLUMNS] = {[SCOPE_PARENT] = writer->content->scopes.count};
	VECTOR_FOR_EACH(scope, &writer->content->scopes) {
		largest[SCOPE_NAME] |= offsets[scope->name];
		largest[SCOPE_CALL_FILE] |= offsets[scope->call_file];
		largest[SCOPE_CALL_LINE] |= scope->call_line;
	}
	start_table(writer, 0, largest, SCOPE_COLUMNS);
	VECTOR_FOR_EACH(scope, &writer->content->scopes)
		put_row(writer, (uint64_t[]){[SCOPE_PARENT] = scope->parent,
					     [SCOPE_NAME] = offsets[scope->name],
					     [SCOPE_CALL_FILE] = offsets[scope->call_file],
					     [SCOPE_CALL_LINE] = scope->call_line});
	return NULL;
}

static struct symfold_error *write_blocks(struct writer *writer)
{
	struct wanted_addresses blocks = writer->content->blocks;
	if (!blocks.count)
		return NULL;
	start_table(writer, 0, &blocks.items[blocks.count - 1], BLOCK_COLUMNS);
	for (size_t i = 0; i < blocks.count; i++)
		put_row(writer, &blocks.items[i]);
	return NULL;
}

static struct symfold_error *write_sources(struct writer *writer)
{
	const uint32_t *offsets = writer->string_offsets.items;
	VECTOR_FOR_EACH(row, &writer->content->sources.rows) {
		put32(writer->out, offsets[row->path]);
		put32(writer->out, row->checksum_kind);
		put32(writer->out, offsets[row->checksum]);
		put32(writer->out, offsets[row->text]);
		put32(writer->out, offsets[row->url]);
		put32(writer->out, offsets[row->build_directory]);
	}
	return NULL;
}

static struct symfold_error *place_strings(struct writer *writer)
{
	const struct string_pool *strings = &writer->content->strings;
	uint64_t offset = 0;
	for (uint32_t id = 0; id < string_pool_count(strings); id++) {
		if (offset > UINT32_MAX)
			return error_create(ERROR_LIMIT, "the names take more than 4 GiB");
		TRY(vector_push(&writer->string_offsets, offset));
		offset += sizeof(uint32_t) + string_pool_bytes(strings, id).size + 1;
	}
	return NULL;
}

static struct symfold_error *write_strings(struct writer *writer)
{
	const struct string_pool *strings = &writer->content->strings;
	for (uint32_t id = 0; id < string_pool_count(strings); id++) {
		struct bytes text = string_pool_bytes(strings, id);
		put32(writer->out, text.size);
		buffer_append(writer->out, bytes_of(text.data, text.size + 1));
	}
	return NULL;
}

static struct symfold_error *write_unwind_table(struct writer *writer)
{
	buffer_append(writer->out, writer->info->unwind_table);
	return NULL;
}

static struct symfold_error *write_scope_details(struct writer *writer)
{
	VECTOR_FOR_EACH(detail, &writer->content->scope_details) {
		put64(writer->out, detail->start);
		put32(writer->out, writer->string_offsets.items[detail->start_file]);
		put32(writer->out, detail->start_line);
		put32(writer->out, detail->call_column);
		put32(writer->out, detail->call_discriminator);
		put32(writer->out, detail->flags);
	}
	return NULL;
}

static void put_symbols(struct writer *writer, enum symbol_table_kind table)
{
	const symbol_rows *rows = &writer->content->symbol_tables[table];
	const uint32_t *offsets = writer->string_offsets.items;
	static const uint64_t largest[SYMBOL_COLUMNS] = {
		UINT64_MAX,
		[SYMBOL_END] = UINT64_MAX,
		[SYMBOL_NAME] = UINT32_MAX,
		[SYMBOL_FILE] = UINT32_MAX,
		[SYMBOL_FLAGS] = UINT8_MAX,
	};
	if (rows->count)
		start_table(writer, 0, largest, SYMBOL_COLUMNS);
	VECTOR_FOR_EACH(row, rows)
		put_row(writer,
			(uint64_t[]){
				row->start, [SYMBOL_END] = row->end,
				[SYMBOL_NAME] = offsets[row->name],
				[SYMBOL_FILE] = offsets[row->file], [SYMBOL_FLAGS] = row->flags});
}

static struct symfold_error *write_symbols(struct writer *writer)
{
	put_symbols(writer, SYMBOLS_FULL);
	return NULL;
}

static struct symfold_error *write_exports(struct writer *writer)
{
	put_symbols(writer, SYMBOLS_EXPORTED);
	return NULL;
}

static struct symfold_error *(*const section_writers[INDEX_SECTION_COUNT])(struct writer *) = {
	[INDEX_INFO] = write_info,	 [INDEX_SPANS] = write_spans,
	[INDEX_LINES] = write_lines,	 [INDEX_SCOPES] = write_scopes,
	[INDEX_STRINGS] = write_strings, [INDEX_UNWIND] = write_unwind_table,
	[INDEX_BOUNDS] = write_bounds,	 [INDEX_SOURCES] = write_sources,
	[INDEX_COLUMNS] = write_columns, [INDEX_SCOPE_DETAILS] = write_scope_details,
	[INDEX_SYMBOLS] = write_symbols, [INDEX_EXPORTS] = write_exports,
	[INDEX_BLOCKS] = write_blocks,
};

// Each section has a buffer of its own, so that threads can write them side by side.
struct sections {
	struct writer shared;
	struct buffer of[INDEX_SECTION_COUNT];
};

static void sections_deinit(struct sections *sections)
{
	vector_deinit(&sections->shared.string_offsets);
	for (size_t i = 0; i < INDEX_SECTION_COUNT; i++)
		buffer_deinit(&sections->of[i]);
}

static struct symfold_error *write_section(void *context, size_t section)
{
	struct sections *sections = context;
	// On this thread's stack, since neighbours in the array would share a cache line.
	struct buffer out = {0};
	struct writer writer = sections->shared;
	writer.out = &out;
	struct symfold_error *err = section_writers[section](&writer) ?: buffer_check(&out);
	sections->of[section] = out;
	return err;
}

static struct symfold_error *join_sections(struct sections *sections, struct buffer *out)
{
	buffer_append_string(out, INDEX_MAGIC);
	put64(out, INDEX_VERSION);
	// The checksum and the directory are filled in as they become known.
	for (size_t i = 0; i < 1 + 2 * INDEX_SECTION_COUNT; i++)
		put64(out, 0);

	for (size_t i = 0; i < INDEX_SECTION_COUNT; i++) {
		static const uint8_t padding[INDEX_ALIGNMENT];
		buffer_append(out, bytes_of(padding, -buffer_size(out) % INDEX_ALIGNMENT));
		size_t start = buffer_size(out), entry = INDEX_DIRECTORY_AT + 16 * i;
		buffer_append(out, buffer_bytes(&sections->of[i]));
		buffer_deinit(&sections->of[i]);
		TRY(buffer_check(out));
		patch64(out, entry, start);
		patch64(out, entry + 8, buffer_size(out) - start);
	}
	patch64(out, INDEX_CHECKSUM_AT, index_checksum(buffer_bytes(out)));
	return NULL;
}

struct symfold_error *index_write(const struct index_content *content,
				  const struct index_info *info, unsigned jobs, struct buffer *out)
{
	SCOPED_VALUE(sections_deinit)
	struct sections sections = {.shared = {.content = content, .info = info}};
	TRY(place_strings(&sections.shared));
	TRY(workers_run(jobs, INDEX_SECTION_COUNT, write_section, &sections));
	return join_sections(&sections, out);
}
