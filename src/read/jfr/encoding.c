#include "read/jfr/encoding.h"

#include "base/text.h"

// Skips at most `count` integers within one window, and returns how many. It stops before one of
// nine bytes, whose last byte may be any.
static size_t skip_window(struct cursor *cursor, size_t count)
{
	uint64_t ends = jfr_find_integer_ends(cursor->data + cursor->offset), long_starts = ~ends;
	for (unsigned run = 1; run < 8; run *= 2)
		long_starts &= long_starts >> run;
	ends &= (long_starts & -long_starts) - 1;
	size_t found = (size_t)__builtin_popcountll(ends);
	if (found <= count) {
		cursor->offset += found ? JFR_WINDOW_BYTES - (size_t)__builtin_clzll(ends) : 0;
		return found;
	}
	for (size_t i = 1; i < count; i++)
		ends &= ends - 1;
	cursor->offset += (size_t)__builtin_ctzll(ends) + 1;
	return count;
}

void jfr_skip_integers(struct cursor *cursor, size_t count)
{
	while (count && !cursor_failed(cursor)) {
		size_t skipped =
			cursor_left(cursor) >= JFR_WINDOW_BYTES ? skip_window(cursor, count) : 0;
		if (!skipped)
			jfr_read_integer(cursor);
		count -= MAX_OF(skipped, 1);
	}
}

// Latin-1 has the first 256 of UTF-16's units.
static void append_units(struct cursor *cursor, size_t count, bool is_latin1, struct buffer *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer units = {0};
	char *next = buffer_extend(&units, 2 * count);
	for (size_t i = 0; next && i < count; i++) {
		uint64_t unit = is_latin1 ? cursor_u8(cursor) : jfr_read_integer(cursor);
		*next++ = (char)unit;
		*next++ = (char)(unit >> 8);
	}
	out->failed |= units.failed;
	text_append_utf16(out, buffer_bytes(&units));
}

void jfr_read_chars(struct cursor *cursor, size_t count, struct buffer *out)
{
	append_units(cursor, count, false, out);
}

bool jfr_read_string(struct cursor *cursor, struct buffer *out, uint64_t *key_out)
{
	uint8_t encoding = cursor_u8(cursor);
	if (encoding > JFR_STRING_LATIN1)
		cursor_fail(cursor);
	if (encoding < JFR_STRING_CONSTANT || cursor_failed(cursor))
		return false;
	if (encoding == JFR_STRING_CONSTANT) {
		*key_out = jfr_read_integer(cursor);
		return true;
	}
	size_t length = jfr_read_count(cursor);
	if (!out && encoding == JFR_STRING_CHARS)
		jfr_skip_integers(cursor, length);
	else if (!out)
		cursor_skip(cursor, length);
	else if (encoding == JFR_STRING_UTF8)
		buffer_append(out, cursor_bytes(cursor, length));
	else
		append_units(cursor, length, encoding == JFR_STRING_LATIN1, out);
	return false;
}
