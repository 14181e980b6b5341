// Decodes a payload by its declared field types.
#include <inttypes.h>
#include <time.h>

#include "base/text.h"
#include "model/identity.h"
#include "read/nettrace/container.h"
#include "read/nettrace/field_types.h"

// Empty objects and overlapping arrays take no new bytes, so the text of one
// event is bounded by its size instead.
enum { TEXT_FLOOR_BYTES = 64 << 10, TEXT_BYTES_PER_BYTE = 256 };

struct decoding {
	const struct field_types *table;
	struct field_list *fields;
	struct bytes payload;
	unsigned stream_version;
	// TraceLogging writes a Boolean in one byte and a Decimal as a double, yet
	// declares them like any other.
	bool as_tracelogging;
	struct buffer path;
};

static void append_unix_time(struct buffer *text, time_t seconds, uint32_t hundred_ns)
{
	struct tm date;
	char stamp[64];
	if (gmtime_r(&seconds, &date) && strftime(stamp, sizeof(stamp), "%FT%T", &date))
		buffer_printf(text, "%s.%07" PRIu32 "Z", stamp, hundred_ns);
}

static void append_date(const struct decoding *decoding, struct cursor *cursor, struct buffer *text)
{
	const int64_t seconds_from_1601_to_1970 = 11644473600, ticks_per_second = 10000000;
	int64_t unix_ns;
	if (decoding->stream_version < 6) {
		uint64_t ticks = cursor_le64(cursor);
		append_unix_time(text,
				 (time_t)(ticks / ticks_per_second) - seconds_from_1601_to_1970,
				 (uint32_t)(ticks % ticks_per_second));
	} else if (nettrace_read_system_time(cursor, &unix_ns)) {
		append_unix_time(text, unix_ns / 1000000000,
				 (uint32_t)(unix_ns % 1000000000 / 100));
	}
}

static uint64_t read_unsigned(struct cursor *cursor, size_t size)
{
	uint8_t padded[8] = {0};
	cursor_copy(cursor, padded, size);
	return load_le64(padded);
}

static bool is_integer(uint32_t code)
{
	return (code >= TYPE_INT8 && code <= TYPE_UINT64) || code == TYPE_VARINT ||
	       code == TYPE_VARUINT;
}

static bool is_real(const struct decoding *decoding, uint32_t code)
{
	return code == TYPE_FLOAT || code == TYPE_DOUBLE ||
	       (code == TYPE_DECIMAL && decoding->as_tracelogging);
}

static void append_integer(uint32_t code, struct cursor *cursor, struct buffer *text)
{
	if (code == TYPE_VARUINT) {
		buffer_printf(text, "%" PRIu64, cursor_uleb128(cursor));
	} else if (code == TYPE_VARINT) {
		uint64_t zigzag = cursor_uleb128(cursor);
		buffer_printf(text, "%" PRId64, (int64_t)(zigzag >> 1 ^ -(zigzag & 1)));
	} else {
		// The codes go in pairs of growing size, the signed one first.
		size_t size = (size_t)1 << (code - TYPE_INT8) / 2;
		uint64_t value = read_unsigned(cursor, size), sign = UINT64_C(1) << (8 * size - 1);
		if ((code - TYPE_INT8) % 2)
			buffer_printf(text, "%" PRIu64, value);
		else
			buffer_printf(text, "%" PRId64, (int64_t)((value ^ sign) - sign));
	}
}

static void append_scalar(const struct decoding *decoding, uint32_t code, struct cursor *cursor,
			  struct buffer *text)
{
	if (is_integer(code)) {
		append_integer(code, cursor, text);
	} else if (code == TYPE_BOOLEAN || code == TYPE_BOOLEAN8) {
		size_t size = code == TYPE_BOOLEAN && !decoding->as_tracelogging ? 4 : 1;
		buffer_append_string(text, read_unsigned(cursor, size) ? "true" : "false");
	} else if (is_real(decoding, code)) {
		struct bytes value = cursor_bytes(cursor, code == TYPE_FLOAT ? 4 : 8);
		if (value.size)
			field_append_real(text, value);
	} else if (code == TYPE_GUID) {
		uint8_t guid[GUID_BYTES];
		cursor_copy(cursor, guid, sizeof(guid));
		field_append_guid(text, guid);
	} else if (code == TYPE_DATE) {
		append_date(decoding, cursor, text);
	} else if (code == TYPE_STRING) {
		text_append_utf16(text, cursor_utf16_string(cursor));
	} else if (code == TYPE_UTF16_UNIT) {
		text_append_utf16(text, cursor_bytes(cursor, 2));
	} else if (code == TYPE_UTF8_UNIT) {
		buffer_append(text, cursor_bytes(cursor, 1));
	} else {
		cursor_fail(cursor);
	}
}

static void append_value(struct decoding *decoding, uint32_t index, struct cursor *cursor,
			 struct buffer *text);

// With a `count` of SIZE_MAX, the elements fill the cursor.
// NOLINTNEXTLINE(misc-no-recursion): the types' depth is bounded
static void append_elements(struct decoding *decoding, uint32_t element, size_t count,
			    struct cursor *cursor, struct buffer *text)
{
	uint32_t code = decoding->table->types.items[element].code;
	if (code == TYPE_UTF8_UNIT) {
		struct bytes units =
			cursor_bytes(cursor, count == SIZE_MAX ? cursor_left(cursor) : count);
		buffer_append(text, bytes_head(units, bytes_find(units, 0)));
		return;
	}
	if (code == TYPE_UTF16_UNIT) {
		count = count == SIZE_MAX ? cursor_left(cursor) / 2 : count;
		text_append_utf16(text, cursor_array(cursor, count, 2));
		return;
	}
	buffer_append_char(text, '[');
	for (size_t i = 0; i < count && !cursor_failed(cursor); i++) {
		if (count == SIZE_MAX && !cursor_left(cursor))
			break;
		buffer_append_string(text, i ? ", " : "");
		append_value(decoding, element, cursor, text);
	}
	buffer_append_char(text, ']');
}

// NOLINTNEXTLINE(misc-no-recursion): the types' depth is bounded
static void append_distant_array(struct decoding *decoding, uint32_t index, struct cursor *cursor,
				 struct buffer *text)
{
	size_t offset = cursor_le16(cursor);
	size_t size = cursor_le16(cursor);
	if (cursor_failed(cursor))
		return;
	if (decoding->table->types.items[index].code == TYPE_RELATIVE_ARRAY)
		offset += (size_t)(cursor_rest(cursor).data - decoding->payload.data);
	struct bytes content = {0};
	bool inside = bytes_slice(decoding->payload, offset, size, &content);
	struct cursor elements = cursor_over(content);
	append_elements(decoding, index + 1, SIZE_MAX, &elements, text);
	if (!inside || cursor_failed(&elements))
		cursor_fail(cursor);
}

// NOLINTNEXTLINE(misc-no-recursion): the types' depth is bounded
static void append_value(struct decoding *decoding, uint32_t index, struct cursor *cursor,
			 struct buffer *text)
{
	const struct field_type *types = decoding->table->types.items, *type = &types[index];
	if (text->failed ||
	    buffer_size(text) > TEXT_FLOOR_BYTES + TEXT_BYTES_PER_BYTE * decoding->payload.size) {
		cursor_fail(cursor);
	} else if (type->code == TYPE_OBJECT) {
		buffer_append_char(text, '{');
		for (uint32_t child = index + 1; child < type->end && !cursor_failed(cursor);
		     child = types[child].end) {
			buffer_printf(text, "%s%s=", child > index + 1 ? ", " : "",
				      string_pool_text(&decoding->table->names, types[child].name));
			append_value(decoding, child, cursor, text);
		}
		buffer_append_char(text, '}');
	} else if (type->code == TYPE_ARRAY || type->code == TYPE_FIXED_ARRAY) {
		size_t count = type->code == TYPE_ARRAY ? cursor_le16(cursor) : type->length;
		append_elements(decoding, index + 1, count, cursor, text);
	} else if (type->code == TYPE_RELATIVE_ARRAY || type->code == TYPE_ABSOLUTE_ARRAY) {
		append_distant_array(decoding, index, cursor, text);
	} else {
		append_scalar(decoding, type->code, cursor, text);
	}
}

// NOLINTNEXTLINE(misc-no-recursion): the types' depth is bounded
static void add_fields(struct decoding *decoding, uint32_t object, struct cursor *cursor)
{
	const struct field_type *types = decoding->table->types.items;
	struct buffer *path = &decoding->path;
	size_t outer_size = buffer_size(path);
	for (uint32_t index = object + 1; index < types[object].end && !cursor_failed(cursor);
	     index = types[index].end) {
		uint32_t code = types[index].code;
		buffer_append_string(path, outer_size && types[index].name ? "." : "");
		buffer_append(path, string_pool_bytes(&decoding->table->names, types[index].name));
		struct bytes name = buffer_bytes(path);
		if (code == TYPE_OBJECT) {
			add_fields(decoding, index, cursor);
		} else if (is_real(decoding, code)) {
			struct bytes value = cursor_bytes(cursor, code == TYPE_FLOAT ? 4 : 8);
			if (value.size)
				field_list_add_real(decoding->fields, name, value);
		} else {
			append_value(decoding, index, cursor,
				     field_list_open(decoding->fields, name,
						     is_integer(code) ? FIELD_NUMBER : FIELD_TEXT));
		}
		buffer_truncate(path, outer_size);
	}
}

static struct cursor try_decoding(struct decoding *decoding, uint32_t object, bool as_tracelogging)
{
	struct cursor cursor = cursor_over(decoding->payload);
	decoding->as_tracelogging = as_tracelogging;
	field_list_clear(decoding->fields);
	add_fields(decoding, object, &cursor);
	return cursor;
}

void field_types_decode(const struct field_types *types, uint32_t object, unsigned stream_version,
			struct bytes payload, struct field_list *fields)
{
	struct decoding decoding = {.table = types,
				    .fields = fields,
				    .payload = payload,
				    .stream_version = stream_version};
	struct cursor cursor = try_decoding(&decoding, object, false);
	if (stream_version < 6 && (cursor_failed(&cursor) || cursor_left(&cursor))) {
		cursor = try_decoding(&decoding, object, true);
		if (cursor_failed(&cursor) || cursor_left(&cursor))
			cursor = try_decoding(&decoding, object, false);
	}
	if (cursor_failed(&cursor))
		field_list_clear(fields);
	field_list_add_payload(fields, cursor_failed(&cursor) ? payload : cursor_rest(&cursor));
	fields->text.failed |= decoding.path.failed;
	buffer_deinit(&decoding.path);
}
