#include "read/nettrace/field_types.h"

#include "base/text.h"
#include "read/nettrace/container.h"

// Past these an event is shown as hex. They bound the recursion, and the work for each event.
enum { MOST_DEPTH = 16, MOST_TYPES = 2048, MOST_NAME_BYTES = 1024 };

struct parser {
	struct field_types *table;
	enum field_syntax syntax;
	size_t first;
};

void field_types_deinit(struct field_types *types)
{
	vector_deinit(&types->types);
	string_pool_deinit(&types->names);
	buffer_deinit(&types->scratch);
}

static struct symfold_error *parse_fields(struct parser *parser, struct cursor *cursor,
					  unsigned depth);

static bool has_element(uint32_t code)
{
	return code == TYPE_ARRAY || code == TYPE_FIXED_ARRAY || code == TYPE_RELATIVE_ARRAY ||
	       code == TYPE_ABSOLUTE_ARRAY;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_DEPTH
static struct symfold_error *parse_type(struct parser *parser, struct cursor *cursor,
					unsigned depth)
{
	__auto_type types = &parser->table->types;
	size_t index = types->count;
	uint32_t code =
		parser->syntax == SYNTAX_VERSION_6 ? cursor_u8(cursor) : cursor_le32(cursor);
	TRY(vector_push(types, (struct field_type){.code = code}));
	if (depth > MOST_DEPTH || index - parser->first > MOST_TYPES ||
	    (has_element(code) && parser->syntax == SYNTAX_VERSION_3))
		cursor_fail(cursor);
	else if (code == TYPE_OBJECT)
		TRY(parse_fields(parser, cursor, depth + 1));
	else if (has_element(code))
		TRY(parse_type(parser, cursor, depth + 1));
	if (code == TYPE_FIXED_ARRAY)
		types->items[index].length = cursor_le16(cursor);
	types->items[index].end = (uint32_t)types->count;
	return NULL;
}

static struct symfold_error *name_field(struct parser *parser, size_t index, struct bytes name)
{
	struct field_types *table = parser->table;
	name = bytes_head(name, MOST_NAME_BYTES);
	if (parser->syntax != SYNTAX_VERSION_6) {
		buffer_clear(&table->scratch);
		text_append_utf16(&table->scratch, name);
		TRY(buffer_check(&table->scratch));
		name = buffer_bytes(&table->scratch);
	}
	return string_pool_intern(&table->names, name, &table->types.items[index].name);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_DEPTH
static struct symfold_error *parse_field(struct parser *parser, struct cursor *cursor,
					 unsigned depth)
{
	size_t index = parser->table->types.count;
	if (parser->syntax == SYNTAX_VERSION_3) {
		TRY(parse_type(parser, cursor, depth));
		return name_field(parser, index, cursor_utf16_string(cursor));
	}
	// Version 5's size counts itself.
	bool is_version_6 = parser->syntax == SYNTAX_VERSION_6;
	uint32_t size = is_version_6 ? cursor_le16(cursor) : cursor_le32(cursor) - 4;
	struct cursor field = cursor_over(cursor_bytes(cursor, size));
	struct bytes name =
		is_version_6 ? nettrace_read_string(&field) : cursor_utf16_string(&field);
	TRY(parse_type(parser, &field, depth));
	if (cursor_failed(&field))
		cursor_fail(cursor);
	return name_field(parser, index, name);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_DEPTH
static struct symfold_error *parse_fields(struct parser *parser, struct cursor *cursor,
					  unsigned depth)
{
	uint32_t left =
		parser->syntax == SYNTAX_VERSION_6 ? cursor_le16(cursor) : cursor_le32(cursor);
	for (; left && !cursor_failed(cursor); left--)
		TRY(parse_field(parser, cursor, depth));
	return NULL;
}

struct symfold_error *field_types_parse(struct field_types *types, struct cursor *cursor,
					enum field_syntax syntax, uint32_t *out)
{
	struct parser parser = {.table = types, .syntax = syntax, .first = types->types.count};
	TRY(vector_push(&types->types, (struct field_type){.code = TYPE_OBJECT}));
	TRY(parse_fields(&parser, cursor, 0));
	types->types.items[parser.first].end = (uint32_t)types->types.count;
	*out = (uint32_t)parser.first;
	if (cursor_failed(cursor)) {
		types->types.count = parser.first;
		*out = NO_ID;
	}
	return NULL;
}
