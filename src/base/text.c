#include "base/text.h"

#include <iconv.h>
#include <stdio.h>

#include "base/avx2.h"

// The length of the valid UTF-8 sequence that starts `text`, or 0.
static size_t decode_utf8(struct bytes text, uint32_t *out)
{
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
	uint8_t lead = text.data[0];
	*out = lead;
	if (lead < 0x80)
		return 1;
	size_t length = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	if (lead < 0xc0 || !length || length > text.size)
		return 0;
	uint32_t point = lead & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((text.data[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (text.data[i] & 0x3f);
	}
	*out = point;
	bool surrogate = point >= 0xd800 && point < 0xe000;
	return point < smallest[length] || point > 0x10ffff || surrogate ? 0 : length;
}

// U+FFFE and U+FFFF count too, since XML forbids them.
static bool is_control(uint32_t point)
{
	return point < 0x20 || (point >= 0x7f && point < 0xa0) || (point | 1) == 0xffff;
}

size_t text_clean_length(struct bytes text)
{
	size_t at = 0;
	while (at < text.size) {
		if (text.data[at] >= 0x20 && text.data[at] < 0x7f) {
			at++;
			continue;
		}
		uint32_t point;
		size_t length = decode_utf8(bytes_skip(text, at), &point);
		if (!length || is_control(point))
			break;
		at += length;
	}
	return at;
}

size_t text_character_length(struct bytes text)
{
	uint32_t point;
	return decode_utf8(text, &point) ?: 1;
}

void text_append_clean(struct buffer *buffer, struct bytes text)
{
	for (;;) {
		size_t clean = text_clean_length(text);
		buffer_append(buffer, bytes_head(text, clean));
		text = bytes_skip(text, clean);
		if (!text.size)
			return;
		text = bytes_skip(text, text_character_length(text));
		buffer_append_string(buffer, TEXT_REPLACEMENT);
	}
}

void text_clean(struct buffer *text)
{
	if (text_clean_length(buffer_bytes(text)) == buffer_size(text))
		return;
	struct buffer clean = {.failed = text->failed};
	text_append_clean(&clean, buffer_bytes(text));
	buffer_deinit(text);
	*text = clean;
}

// `out` has room for three bytes for each unit. Gives the end of the text, or NULL.
static char *convert_utf16(struct bytes units, char *out)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16LE");
	if ((intptr_t)converter == -1)
		return NULL;
	char *in = (char *)units.data;
	size_t room = units.size / 2 * 3;
	while (iconv(converter, &in, &units.size, &out, &room) == SIZE_MAX) {
		// Windows allows half a surrogate pair in a name.
		out = mempcpy(out, TEXT_REPLACEMENT, strlen(TEXT_REPLACEMENT));
		room -= strlen(TEXT_REPLACEMENT);
		in += 2;
		units.size -= 2;
	}
	iconv_close(converter);
	return out;
}

void text_append_utf16(struct buffer *buffer, struct bytes units)
{
	size_t count = units.size / 2, start = buffer_size(buffer), at = 0;
	char *out = buffer_extend(buffer, 3 * count);
	if (!out)
		return;
	// Traces hold millions of names, nearly all in ASCII, and a converter is slow to open.
	for (; at < count && load_le16(units.data + 2 * at) < 0x80; at++)
		out[at] = (char)units.data[2 * at];
	struct bytes rest = bytes_skip(bytes_head(units, 2 * count), 2 * at);
	const char *end = rest.size ? convert_utf16(rest, out + at) : out + at;
	buffer_truncate(buffer, start + (end ? (size_t)(end - out) : 0));
	buffer->failed |= !end;
}

size_t text_character_count(struct bytes text)
{
	size_t count = 0;
	for (size_t i = 0; i < text.size; i++)
		count += (text.data[i] & 0xc0) != 0x80;
	return count;
}

static bool is_space(uint8_t byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

size_t text_edit_distance(struct bytes a, struct bytes b)
{
	enum { LONGEST_COMPARED = 40 };
	uint8_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
	a = bytes_head(a, LONGEST_COMPARED);
	b = bytes_head(b, LONGEST_COMPARED);
	for (size_t i = 0; i <= a.size; i++) {
		for (size_t j = 0; j <= b.size; j++) {
			size_t least = i + j;
			if (i && j) {
				least = cost[i - 1][j - 1] + (a.data[i - 1] != b.data[j - 1]);
				least = MIN_OF(least, MIN_OF(cost[i - 1][j], cost[i][j - 1]) + 1U);
			}
			if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] &&
			    a.data[i - 2] == b.data[j - 1])
				least = MIN_OF(least, cost[i - 2][j - 2] + 1U);
			cost[i][j] = (uint8_t)least;
		}
	}
	return cost[a.size][b.size];
}

struct bytes text_trim(struct bytes text)
{
	while (text.size && is_space(text.data[0]))
		text = bytes_skip(text, 1);
	while (text.size && is_space(text.data[text.size - 1]))
		text.size--;
	return text;
}

struct bytes text_base_name(struct bytes path)
{
	size_t start = path.size;
	while (start && path.data[start - 1] != '/' && path.data[start - 1] != '\\')
		start--;
	return bytes_skip(path, start);
}

struct bytes text_split(struct bytes *rest, char separator)
{
	struct bytes item = bytes_head(*rest, bytes_find(*rest, (uint8_t)separator));
	*rest = bytes_skip(*rest, item.size + 1);
	return item;
}

// 16 for a byte that is no digit.
static unsigned digit_value(uint8_t byte)
{
	if (byte >= '0' && byte <= '9')
		return byte - '0';
	byte |= 0x20;
	return byte >= 'a' && byte <= 'f' ? byte - 'a' + 10 : 16;
}

static bool parse_digits(struct bytes text, unsigned base, uint64_t *out)
{
	uint64_t value = 0;
	for (size_t i = 0; i < text.size; i++) {
		unsigned digit = digit_value(text.data[i]);
		if (digit >= base || __builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	}
	*out = value;
	return text.size > 0;
}

bool text_parse_decimal(struct bytes text, uint64_t *out)
{
	return parse_digits(text, 10, out);
}

bool text_parse_hex(struct bytes text, uint64_t *out)
{
	bool prefixed = bytes_starts_with(text, "0x") || bytes_starts_with(text, "0X");
	return parse_digits(bytes_skip(text, prefixed ? 2 : 0), 16, out);
}

static bool parse_exponent(struct bytes text, int *out)
{
	bool negative = bytes_starts_with(text, "-");
	uint64_t size;
	if (!text_parse_decimal(bytes_skip(text, negative || bytes_starts_with(text, "+")),
				&size) ||
	    size > 999)
		return false;
	*out = negative ? -(int)size : (int)size;
	return true;
}

bool text_parse_scaled(struct bytes text, int decimals, unsigned __int128 *out)
{
	size_t end = 0, point = SIZE_MAX;
	for (; end < text.size; end++) {
		if (text.data[end] == '.' && point == SIZE_MAX)
			point = end;
		else if (digit_value(text.data[end]) > 9)
			break;
	}
	int exponent = 0;
	if (end == (point != SIZE_MAX) ||
	    (end < text.size && ((text.data[end] | 0x20) != 'e' ||
				 !parse_exponent(bytes_skip(text, end + 1), &exponent))))
		return false;

	int64_t digits_left = (int64_t)MIN_OF(point, end) + exponent + decimals;
	unsigned __int128 value = 0;
	for (size_t i = 0; digits_left >= 0; i++, digits_left--) {
		i += i == point;
		unsigned digit = i < end ? digit_value(text.data[i]) : 0;
		if (value >> 120)
			return false;
		value = digits_left ? value * 10 + digit : value + (digit >= 5);
	}
	*out = value;
	return true;
}

bool text_parse_size(struct bytes text, uint64_t *out)
{
	enum { DECIMALS = 9, SCALE = 1000000000 };
	static const char units[] = "kmgt";
	text = bytes_without_suffix(bytes_without_suffix(text, "iB"), "B");
	if (text_parse_decimal(text, out))
		return true;
	const char *unit = text.size ? strchr(units, text.data[text.size - 1] | 0x20) : NULL;
	unsigned __int128 scaled;
	if (!unit || !text_parse_scaled(bytes_head(text, text.size - 1), DECIMALS, &scaled))
		return false;
	scaled = MIN_OF(scaled, (unsigned __int128)1 << 87) << 10 * (unit - units + 1);
	*out = (uint64_t)MIN_OF(scaled / SCALE, UINT64_C(1) << 62);
	return true;
}

struct size_text text_of_size(uint64_t bytes)
{
	struct size_text text;
	bool is_large = bytes >= 1 << 20;
	snprintf(text.string, sizeof(text.string), "%.1f %s",
		 (double)bytes / (is_large ? 1 << 20 : 1 << 10), is_large ? "MiB" : "KiB");
	return text;
}

bool text_parse_hex_bytes(struct bytes text, uint8_t *out, size_t capacity, size_t *size_out)
{
	if (text.size % 2 || text.size / 2 > capacity)
		return false;
	for (size_t i = 0; i < text.size / 2; i++) {
		uint64_t value;
		if (!parse_digits(bytes_of(text.data + 2 * i, 2), 16, &value))
			return false;
		out[i] = (uint8_t)value;
	}
	*size_out = text.size / 2;
	return true;
}

size_t text_indented_size(struct bytes text)
{
	if (!bytes_starts_with(text, "\t"))
		return 0;
	size_t at = 0;
#ifdef __x86_64__
	if (cpu_has_avx2())
		at = avx2_skip_indented(text);
#endif
	do
		at += bytes_find(bytes_skip(text, at), '\n') + 1;
	while (at < text.size && text.data[at] == '\t');
	if (at <= text.size)
		return at;
	const uint8_t *last_end = memrchr(text.data, '\n', text.size);
	return last_end ? (size_t)(last_end + 1 - text.data) : 0;
}
