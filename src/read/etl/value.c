#include "read/etl/value.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <time.h>

#include "base/text.h"

#define SECONDS_FROM_1601_TO_1970 INT64_C(11644473600)

int etl_value_form(enum etl_type type, const char *text)
{
	// JSON has no number for NaN or infinity.
	if (type == TYPE_FLOAT || type == TYPE_DOUBLE)
		return strpbrk(text, "nN") ? FIELD_TEXT : FIELD_NUMBER;
	if ((type >= TYPE_I8 && type <= TYPE_U64) || type == TYPE_SIZE || type == TYPE_PORT)
		return FIELD_NUMBER;
	return type == TYPE_POINTER ? FIELD_ADDRESS : FIELD_TEXT;
}

static uint64_t append_unsigned(struct buffer *out, uint64_t value)
{
	buffer_printf(out, "%" PRIu64, value);
	return value;
}

static uint64_t append_signed(struct buffer *out, int64_t value)
{
	buffer_printf(out, "%" PRId64, value);
	return (uint64_t)value;
}

static uint64_t append_hex(struct buffer *out, uint64_t value)
{
	buffer_printf(out, "0x%" PRIx64, value);
	return value;
}

static uint64_t append_bool(struct buffer *out, uint64_t value)
{
	buffer_append_string(out, value ? "true" : "false");
	return value;
}

static void append_real(struct buffer *out, struct cursor *cursor, size_t size)
{
	struct bytes value = cursor_bytes(cursor, size);
	if (value.size)
		field_append_real(out, value);
}

static void append_filetime(struct buffer *out, uint64_t filetime)
{
	time_t seconds = (time_t)((int64_t)(filetime / 10000000) - SECONDS_FROM_1601_TO_1970);
	struct tm time = {0};
	gmtime_r(&seconds, &time);
	buffer_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d.%07" PRIu64 "Z", time.tm_year + 1900,
		      time.tm_mon + 1, time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec,
		      filetime % 10000000);
}

static void append_systemtime(struct buffer *out, struct cursor *cursor)
{
	enum { YEAR, MONTH, WEEKDAY, DAY, HOUR, MINUTE, SECOND, MILLISECOND, PART_COUNT };
	unsigned parts[PART_COUNT];
	for (size_t i = 0; i < PART_COUNT; i++)
		parts[i] = cursor_le16(cursor);
	buffer_printf(out, "%04u-%02u-%02uT%02u:%02u:%02u.%03u", parts[YEAR], parts[MONTH],
		      parts[DAY], parts[HOUR], parts[MINUTE], parts[SECOND], parts[MILLISECOND]);
}

static struct bytes read_sid(struct cursor *cursor)
{
	struct bytes rest = cursor_rest(cursor);
	return cursor_bytes(cursor, 8 + (rest.size >= 2 ? 4 * rest.data[1] : 0));
}

struct bytes etl_value_read_user(struct cursor *cursor, unsigned pointer_size)
{
	if (!cursor_le32(cursor))
		return BYTES_LITERAL("");
	cursor_skip(cursor, 2 * pointer_size - 4);
	return read_sid(cursor);
}

static void append_sid(struct buffer *out, struct bytes sid)
{
	if (!sid.size)
		return;
	uint64_t authority = __builtin_bswap64(load_le64(sid.data)) & UINT64_C(0xffffffffffff);
	buffer_printf(out, "S-%u-%" PRIu64, sid.data[0], authority);
	for (size_t offset = 8; offset < sid.size; offset += 4)
		buffer_printf(out, "-%" PRIu32, load_le32(sid.data + offset));
}

static void append_ip_address(struct buffer *out, struct cursor *cursor, int family)
{
	const uint8_t *address = cursor_take(cursor, family == AF_INET ? 4 : 16);
	char text[INET6_ADDRSTRLEN];
	if (address && inet_ntop(family, address, text, sizeof(text)))
		buffer_append_string(out, text);
}

static void append_utf16(struct buffer *out, struct cursor *cursor, uint64_t length)
{
	if (length == ETL_NO_LENGTH) {
		text_append_utf16(out, cursor_utf16_string(cursor));
		return;
	}
	struct bytes units = cursor_array(cursor, length, 2);
	struct cursor inner = cursor_over(units);
	struct bytes terminated = cursor_utf16_string(&inner);
	text_append_utf16(out, cursor_failed(&inner) ? units : terminated);
}

static void append_text(struct buffer *out, struct cursor *cursor, uint64_t length)
{
	struct bytes text =
		length == ETL_NO_LENGTH ? cursor_cstring(cursor) : cursor_bytes(cursor, length);
	buffer_append(out, bytes_head(text, bytes_find(text, 0)));
}

static void append_other(struct buffer *out, struct cursor *cursor, enum etl_type type,
			 uint64_t length, unsigned pointer_size)
{
	uint8_t guid[16];
	switch (type) {
	case TYPE_UTF16:
	case TYPE_CHAR16:
		append_utf16(out, cursor, type == TYPE_CHAR16 ? 1 : length);
		break;
	case TYPE_TEXT:
	case TYPE_CHAR8:
		append_text(out, cursor, type == TYPE_CHAR8 ? 1 : length);
		break;
	case TYPE_COUNTED_UTF16:
		text_append_utf16(out, cursor_bytes(cursor, cursor_le16(cursor)));
		break;
	case TYPE_COUNTED_TEXT:
		append_text(out, cursor, cursor_le16(cursor));
		break;
	case TYPE_BINARY:
	case TYPE_COUNTED_BINARY:
		buffer_append_hex(out,
				  cursor_bytes(cursor, length == ETL_NO_LENGTH ? cursor_le16(cursor)
									       : length));
		break;
	case TYPE_FLOAT:
	case TYPE_DOUBLE:
		append_real(out, cursor, type == TYPE_FLOAT ? 4 : 8);
		break;
	case TYPE_GUID:
		cursor_copy(cursor, guid, sizeof(guid));
		field_append_guid(out, guid);
		break;
	case TYPE_FILETIME:
		append_filetime(out, cursor_le64(cursor));
		break;
	case TYPE_SYSTEMTIME:
		append_systemtime(out, cursor);
		break;
	case TYPE_SID:
		append_sid(out, read_sid(cursor));
		break;
	case TYPE_USER:
		append_sid(out, etl_value_read_user(cursor, pointer_size));
		break;
	case TYPE_IPV4:
	case TYPE_IPV6:
		append_ip_address(out, cursor, type == TYPE_IPV4 ? AF_INET : AF_INET6);
		break;
	default:
		cursor_fail(cursor);
	}
}

uint64_t etl_value_append(struct buffer *out, struct cursor *cursor, enum etl_type type,
			  uint64_t length, unsigned pointer_size)
{
	switch (type) {
	case TYPE_I8:
		return append_signed(out, (int8_t)cursor_u8(cursor));
	case TYPE_I16:
		return append_signed(out, (int16_t)cursor_le16(cursor));
	case TYPE_I32:
		return append_signed(out, (int32_t)cursor_le32(cursor));
	case TYPE_I64:
		return append_signed(out, (int64_t)cursor_le64(cursor));
	case TYPE_U8:
		return append_unsigned(out, cursor_u8(cursor));
	case TYPE_U16:
		return append_unsigned(out, cursor_le16(cursor));
	case TYPE_U32:
		return append_unsigned(out, cursor_le32(cursor));
	case TYPE_U64:
		return append_unsigned(out, cursor_le64(cursor));
	case TYPE_SIZE:
		return append_unsigned(out, cursor_pointer(cursor, pointer_size));
	case TYPE_PORT:
		return append_unsigned(out, __builtin_bswap16(cursor_le16(cursor)));
	case TYPE_HEX32:
		return append_hex(out, cursor_le32(cursor));
	case TYPE_HEX64:
		return append_hex(out, cursor_le64(cursor));
	case TYPE_POINTER:
		return append_hex(out, cursor_pointer(cursor, pointer_size));
	case TYPE_BOOL8:
		return append_bool(out, cursor_u8(cursor));
	case TYPE_BOOL32:
		return append_bool(out, cursor_le32(cursor));
	default:
		append_other(out, cursor, type, length, pointer_size);
		return 0;
	}
}
