#include "read/etl/schema.h"

#include "read/etl/value.h"

// Arrays of structs can multiply a few bytes into endless text.
enum { MOST_NESTING = 16, MOST_TEXT_BYTES = 1 << 20, MOST_STEPS = 1 << 18 };

struct decoder {
	const struct schema *schema;
	struct cursor cursor;
	unsigned pointer_size;
	struct field_list *out;
	struct buffer path, value;
	size_t decoded_size, steps;
	// Of the fields read so far, since a later one may take its extent from them.
	uint32_t numbers[SCHEMA_MOST_FIELDS];
};

struct symfold_error *schema_keep(struct arena *arena, const schema_field_vector *fields,
				  struct schema *out)
{
	size_t count = MIN_OF(fields->count, SCHEMA_MOST_FIELDS);
	*out = (struct schema){0};
	if (!count)
		return NULL;
	struct schema_field *copy = arena_allocate(arena, count * sizeof(*copy));
	if (!copy)
		return error_no_memory();
	memcpy(copy, fields->items, count * sizeof(*copy));
	*out = (struct schema){copy, count};
	return NULL;
}

static uint64_t read_extent(struct decoder *decoder, struct extent extent)
{
	switch (extent.kind) {
	case EXTENT_FIXED:
		return extent.value;
	case EXTENT_PREFIXED:
		return cursor_le16(&decoder->cursor);
	case EXTENT_IN_FIELD:
		if (extent.value < decoder->schema->field_count)
			return decoder->numbers[extent.value];
		cursor_fail(&decoder->cursor);
		return 0;
	default:
		return ETL_NO_LENGTH;
	}
}

// The index that follows a field and all its members.
static size_t skip_field(struct decoder *decoder, size_t index)
{
	for (size_t left = 1; left && index < decoder->schema->field_count; left--) {
		left += decoder->schema->fields[index++].members;
		decoder->steps++;
	}
	return index;
}

static bool can_go_on(struct decoder *decoder, unsigned nesting)
{
	if (nesting > MOST_NESTING || ++decoder->steps > MOST_STEPS ||
	    buffer_size(&decoder->value) + buffer_size(&decoder->out->text) > MOST_TEXT_BYTES)
		cursor_fail(&decoder->cursor);
	return !cursor_failed(&decoder->cursor);
}

static void append_field(struct decoder *decoder, size_t index, unsigned nesting);

// NOLINTBEGIN(misc-no-recursion): MOST_NESTING bounds it.
static void append_element(struct decoder *decoder, size_t index, unsigned nesting)
{
	const struct schema *schema = decoder->schema;
	const struct schema_field *field = &schema->fields[index];
	if (field->type != TYPE_STRUCT) {
		uint64_t length = read_extent(decoder, field->length);
		uint64_t number = etl_value_append(&decoder->value, &decoder->cursor, field->type,
						   length, decoder->pointer_size);
		decoder->numbers[index] = (uint32_t)MIN_OF(number, UINT32_MAX);
		return;
	}
	buffer_append_char(&decoder->value, '{');
	size_t member = index + 1;
	for (size_t i = 0;
	     i < field->members && member < schema->field_count && can_go_on(decoder, nesting);
	     i++) {
		buffer_printf(&decoder->value, "%s%s=", i ? ", " : "", schema->fields[member].name);
		append_field(decoder, member, nesting + 1);
		member = skip_field(decoder, member);
	}
	buffer_append_char(&decoder->value, '}');
}

static void append_field(struct decoder *decoder, size_t index, unsigned nesting)
{
	const struct schema_field *field = &decoder->schema->fields[index];
	if (field->count.kind == EXTENT_NONE) {
		append_element(decoder, index, nesting);
		return;
	}
	uint64_t count = read_extent(decoder, field->count);
	if (field->type == TYPE_CHAR8 || field->type == TYPE_CHAR16) {
		etl_value_append(&decoder->value, &decoder->cursor,
				 field->type == TYPE_CHAR8 ? TYPE_TEXT : TYPE_UTF16, count, 0);
		return;
	}
	buffer_append_char(&decoder->value, '[');
	for (uint64_t i = 0; i < count && can_go_on(decoder, nesting); i++) {
		if (field->count.kind == EXTENT_TO_END && !cursor_left(&decoder->cursor))
			break;
		buffer_append_string(&decoder->value, i ? ", " : "");
		append_element(decoder, index, nesting);
	}
	buffer_append_char(&decoder->value, ']');
}

// The members of a plain struct become fields of their own, named `outer.inner`.
static void add_fields(struct decoder *decoder, size_t index, size_t count, unsigned nesting)
{
	size_t prefix_size = buffer_size(&decoder->path);
	for (; count && index < decoder->schema->field_count && can_go_on(decoder, nesting);
	     count--) {
		const struct schema_field *field = &decoder->schema->fields[index];
		bool single = field->count.kind == EXTENT_NONE;
		buffer_truncate(&decoder->path, prefix_size);
		buffer_append_string(&decoder->path, field->name);
		buffer_clear(&decoder->value);
		if (field->type == TYPE_STRUCT && single) {
			buffer_append_char(&decoder->path, '.');
			add_fields(decoder, index + 1, field->members, nesting + 1);
		} else {
			append_field(decoder, index, nesting);
			if (cursor_failed(&decoder->cursor))
				return;
			decoder->decoded_size = decoder->cursor.offset;
			int form =
				single ? etl_value_form(field->type, buffer_string(&decoder->value))
				       : FIELD_TEXT;
			if (*field->name)
				buffer_append(field_list_open(decoder->out,
							      buffer_bytes(&decoder->path), form),
					      buffer_bytes(&decoder->value));
		}
		index = skip_field(decoder, index);
	}
}
// NOLINTEND(misc-no-recursion)

void schema_decode(const struct schema *schema, struct bytes payload, unsigned pointer_size,
		   struct field_list *out)
{
	struct decoder decoder = {.schema = schema,
				  .cursor = cursor_over(payload),
				  .pointer_size = pointer_size,
				  .out = out};
	add_fields(&decoder, 0, schema->field_count, 0);
	field_list_add_payload(out, bytes_skip(payload, decoder.decoded_size));
	out->text.failed |= decoder.path.failed || decoder.value.failed;
	buffer_deinit(&decoder.path);
	buffer_deinit(&decoder.value);
}
