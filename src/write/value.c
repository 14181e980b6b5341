#include "write/value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/text.h"
#include "query/short_name.h"

struct spelling {
	char text[64];
};

bool value_is_number(struct value value)
{
	return value.kind == VALUE_ID || value.kind == VALUE_QUANTITY || value.kind == VALUE_REAL ||
	       value.kind == VALUE_PERCENT;
}

// Writes backwards from the end of `spelling`, and returns the start.
static const char *spell_fixed_point(struct spelling *spelling, struct value value, bool grouped)
{
	char *end = spelling->text + sizeof(spelling->text) - 1, *start = end;
	uint64_t rest = value.integer;
	*end = '\0';
	for (unsigned i = 0; i < value.decimals; i++, rest /= 10) {
		if (rest % 10 || start != end || !value.trims_zeros)
			*--start = (char)('0' + rest % 10);
	}
	if (start != end)
		*--start = '.';
	for (unsigned digits = 0; rest || !digits; digits++, rest /= 10) {
		if (grouped && digits && digits % 3 == 0)
			*--start = ',';
		*--start = (char)('0' + rest % 10);
	}
	if (value.negative && value.integer)
		*--start = '-';
	else if (grouped && value.shows_plus && value.integer)
		*--start = '+';
	return start;
}

// Not printf's "%f", whose decimal point follows the host program's locale.
static const char *spell_real(struct spelling *spelling, struct value value, bool grouped)
{
	double scaled = round(fabs(value.real) * pow(10, value.decimals));
	value.negative = value.real < 0;
	value.integer = scaled < 0x1p64 ? (uint64_t)scaled : UINT64_MAX;
	return spell_fixed_point(spelling, value, grouped);
}

// Addresses come by the million, and snprintf() is slow.
static const char *spell_address(struct spelling *spelling, uint64_t address)
{
	char *text = spelling->text + sizeof(spelling->text);
	*--text = 0;
	do
		*--text = "0123456789abcdef"[address & 15];
	while (address >>= 4);
	*--text = 'x';
	*--text = '0';
	return text;
}

static const char *spell_utc(struct spelling *spelling, uint64_t unix_ns)
{
	time_t seconds = (time_t)(unix_ns / 1000000000);
	struct tm parts;
	size_t length = strftime(spelling->text, sizeof(spelling->text), "%Y-%m-%dT%H:%M:%S",
				 gmtime_r(&seconds, &parts));
	snprintf(spelling->text + length, sizeof(spelling->text) - length, ".%03uZ",
		 (unsigned)(unix_ns / 1000000 % 1000));
	return spelling->text;
}

// NULL for null and for text.
static const char *spell(struct spelling *spelling, struct value value, bool for_people)
{
	switch (value.kind) {
	case VALUE_NULL:
	case VALUE_TEXT:
		break;
	case VALUE_BOOL:
		if (for_people)
			return value.integer ? "yes" : "no";
		return value.integer ? "true" : "false";
	case VALUE_ID:
	case VALUE_QUANTITY:
		return spell_fixed_point(spelling, value, for_people && value.kind != VALUE_ID);
	case VALUE_REAL:
	case VALUE_PERCENT:
		return isfinite(value.real) ? spell_real(spelling, value, for_people) : NULL;
	case VALUE_ADDRESS:
		return spell_address(spelling, value.integer);
	case VALUE_UTC:
		return spell_utc(spelling, value.integer);
	}
	return NULL;
}

struct value value_decorated_name(struct buffer *text, struct bytes name, const char *suffix)
{
	size_t prefix_size = buffer_size(text);
	buffer_append(text, name);
	buffer_append_string(text, suffix);
	if (text->failed)
		return value_null();
	struct value value = value_name(buffer_bytes(text));
	value.prefix_size = (uint16_t)prefix_size;
	value.suffix_size = (uint8_t)strlen(suffix);
	return value;
}

static void append_shortened(struct buffer *buffer, struct value name)
{
	size_t end = name.text.size - name.suffix_size;
	buffer_append(buffer, bytes_head(name.text, name.prefix_size));
	short_name_append(buffer, bytes_skip(bytes_head(name.text, end), name.prefix_size));
	buffer_append(buffer, bytes_skip(name.text, end));
}

void value_append(struct buffer *buffer, struct value value, bool for_people)
{
	struct spelling spelling;
	if (for_people && value.is_name && text_clean_length(value.text) == value.text.size)
		append_shortened(buffer, value);
	else if (value.kind == VALUE_TEXT)
		text_append_clean(buffer, value.text);
	else
		buffer_append_string(buffer, spell(&spelling, value, for_people));
	if (for_people && value.kind == VALUE_PERCENT)
		buffer_append_char(buffer, '%');
}

void value_write_json(struct json *json, const char *key, struct value value)
{
	struct spelling spelling;
	const char *text = spell(&spelling, value, false);
	if (value.kind == VALUE_TEXT)
		json_bytes(json, key, value.text);
	else if (text && (value_is_number(value) || value.kind == VALUE_BOOL))
		json_raw(json, key, text);
	else
		json_string(json, key, text);
}
