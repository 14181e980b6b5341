// TraceLogging metadata, as documented in the SDK's TraceLoggingProvider.h.
#include "read/etl/description.h"

enum {
	IN_TYPE = 0x1f,
	IN_FIXED_COUNT = 0x20,
	IN_PREFIXED_COUNT = 0x40,
	IN_CUSTOM = 0x60,
	CHAINED = 0x80
};
enum { OUT_STRING = 2, OUT_BOOLEAN, OUT_HEX, OUT_PORT = 7, OUT_IPV4 };

// What a stored type becomes when it is to be shown in some way.
static const struct {
	enum etl_type stored;
	unsigned shown;
	enum etl_type type;
} refinements[] = {
	{TYPE_U8, OUT_STRING, TYPE_CHAR8},    {TYPE_I8, OUT_STRING, TYPE_CHAR8},
	{TYPE_U16, OUT_STRING, TYPE_CHAR16},  {TYPE_U8, OUT_BOOLEAN, TYPE_BOOL8},
	{TYPE_U32, OUT_BOOLEAN, TYPE_BOOL32}, {TYPE_U32, OUT_HEX, TYPE_HEX32},
	{TYPE_U64, OUT_HEX, TYPE_HEX64},      {TYPE_U16, OUT_PORT, TYPE_PORT},
	{TYPE_U32, OUT_IPV4, TYPE_IPV4},
};

static void skip_tags(struct cursor *cursor)
{
	while (cursor_u8(cursor) & CHAINED)
		continue;
}

static struct schema_field read_type(struct cursor *cursor)
{
	uint8_t in = cursor_u8(cursor);
	uint8_t out = in & CHAINED ? cursor_u8(cursor) : 0;
	if (out & CHAINED)
		skip_tags(cursor);
	out &= ~CHAINED;

	struct schema_field field = {.type = in & IN_TYPE};
	if (field.type > TYPE_COUNTED_BINARY)
		field.type = TYPE_UNKNOWN;
	for (size_t i = 0; i < ARRAY_LENGTH(refinements); i++) {
		if (refinements[i].stored == field.type && refinements[i].shown == out)
			field.type = refinements[i].type;
	}
	if ((in & IN_CUSTOM) == IN_CUSTOM) {
		cursor_skip(cursor, cursor_le16(cursor));
		field.type = TYPE_COUNTED_BINARY;
	} else if (in & IN_FIXED_COUNT) {
		field.count = (struct extent){EXTENT_FIXED, cursor_le16(cursor)};
	} else if (in & IN_PREFIXED_COUNT) {
		field.count.kind = EXTENT_PREFIXED;
	}
	field.members = field.type == TYPE_STRUCT ? out : 0;
	return field;
}

struct symfold_error *describe_tracelogging(struct arena *arena, struct bytes schema,
					    struct bytes traits, struct description *out)
{
	*out = (struct description){0};
	struct cursor cursor = cursor_over(bytes_skip(traits, 2));
	TRY(arena_copy(arena, cursor_cstring(&cursor), &out->provider));

	cursor = cursor_over(schema);
	cursor = cursor_over(bytes_head(schema, cursor_le16(&cursor)));
	cursor_skip(&cursor, 2);
	skip_tags(&cursor);
	TRY(arena_copy(arena, cursor_cstring(&cursor), &out->event));

	SCOPED_VALUE(vector_deinit) schema_field_vector fields = {0};
	while (cursor_left(&cursor)) {
		struct bytes name = cursor_cstring(&cursor);
		struct schema_field field = read_type(&cursor);
		if (cursor_failed(&cursor))
			break;
		TRY(arena_copy(arena, name.size ? name : BYTES_LITERAL("value"), &field.name));
		TRY(vector_push(&fields, field));
	}
	return schema_keep(arena, &fields, &out->schema);
}
