// TRACE_EVENT_INFO and EVENT_PROPERTY_INFO, as documented for tdh.h.
#include "base/text.h"
#include "read/etl/description.h"

enum {
	ID_OFFSET = 32,
	SOURCE_OFFSET = 48,
	PROVIDER_NAME_OFFSET = 52,
	TASK_NAME_OFFSET = 68,
	OPCODE_NAME_OFFSET = 72,
	TOP_LEVEL_COUNT_OFFSET = 104,
	PROPERTIES_OFFSET = 112,
	PROPERTY_BYTES = 24,
};
enum { SOURCE_MANIFEST = 0, MOST_NAME_BYTES = 512 };
enum { IS_STRUCT = 0x1, LENGTH_IN_FIELD = 0x2, COUNT_IN_FIELD = 0x4 };

// Appends the string whose offset is stored at `pointer`.
static void append_name(struct buffer *out, struct bytes info, const uint8_t *pointer)
{
	uint32_t offset = load_le32(pointer);
	struct cursor cursor = cursor_over(bytes_head(bytes_skip(info, offset), MOST_NAME_BYTES));
	if (offset)
		text_append_utf16(out, cursor_utf16_string(&cursor));
}

static struct symfold_error *keep_name(struct arena *arena, struct bytes info,
				       const uint8_t *pointer, const char **out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	append_name(&name, info, pointer);
	TRY(buffer_check(&name));
	return arena_copy(arena, text_trim(buffer_bytes(&name)), out);
}

static struct schema_field read_property(const uint8_t *property)
{
	uint32_t flags = load_le32(property);
	uint16_t type = load_le16(property + 8);
	uint16_t count = load_le16(property + 16), length = load_le16(property + 18);
	// From a struct on, the payload is left as hex.
	struct schema_field field = {.type = flags & IS_STRUCT || type >= TYPE_STRUCT ? TYPE_UNKNOWN
										      : type};
	if (flags & COUNT_IN_FIELD || count > 1)
		field.count = (struct extent){
			flags & COUNT_IN_FIELD ? EXTENT_IN_FIELD : EXTENT_FIXED, count};
	if (flags & LENGTH_IN_FIELD || length)
		field.length = (struct extent){
			flags & LENGTH_IN_FIELD ? EXTENT_IN_FIELD : EXTENT_FIXED, length};
	return field;
}

struct symfold_error *describe_event_info(struct arena *arena, struct bytes info,
					  struct description *out)
{
	*out = (struct description){.provider = ""};
	if (info.size < PROPERTIES_OFFSET ||
	    load_le32(info.data + SOURCE_OFFSET) != SOURCE_MANIFEST)
		return NULL;
	out->id = load_le16(info.data + ID_OFFSET);
	out->version = info.data[ID_OFFSET + 2];
	const char *task, *opcode;
	TRY(keep_name(arena, info, info.data + PROVIDER_NAME_OFFSET, &out->provider));
	TRY(keep_name(arena, info, info.data + TASK_NAME_OFFSET, &task));
	TRY(keep_name(arena, info, info.data + OPCODE_NAME_OFFSET, &opcode));
	TRY(description_name_event(arena, bytes_of_string(task), bytes_of_string(opcode),
				   &out->event));

	SCOPED_VALUE(vector_deinit) schema_field_vector fields = {0};
	struct cursor cursor = cursor_over(bytes_skip(info, PROPERTIES_OFFSET));
	uint32_t count = load_le32(info.data + TOP_LEVEL_COUNT_OFFSET);
	while (fields.count < MIN_OF(count, SCHEMA_MOST_FIELDS) &&
	       cursor_left(&cursor) >= PROPERTY_BYTES) {
		const uint8_t *property = cursor_take(&cursor, PROPERTY_BYTES);
		struct schema_field field = read_property(property);
		TRY(keep_name(arena, info, property + 4, &field.name));
		TRY(vector_push(&fields, field));
	}
	return schema_keep(arena, &fields, &out->schema);
}
