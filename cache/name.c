#include "cache/name.h"

#include <limits.h>

#include "base/text.h"

struct bytes name_of_path(const char *path)
{
	struct bytes name = text_base_name(bytes_of_string(path));
	bool usable = name.size <= NAME_MAX && !bytes_is(name, ".") && !bytes_is(name, "..");
	for (size_t i = 0; i < name.size; i++)
		usable &= name.data[i] >= ' ' && name.data[i] != 0x7f;
	return usable ? name : BYTES_LITERAL("");
}

// Not <ctype.h>: stored names must not depend on the locale.
static uint8_t lower(uint8_t byte)
{
	return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
}

void name_append_lower(struct buffer *buffer, struct bytes name)
{
	for (size_t i = 0; i < name.size; i++)
		buffer_append_char(buffer, (char)lower(name.data[i]));
}

void name_append_encoded(struct buffer *buffer, struct bytes name, const char *kept)
{
	for (size_t i = 0; i < name.size; i++) {
		uint8_t byte = name.data[i];
		if ((lower(byte) >= 'a' && lower(byte) <= 'z') || (byte >= '0' && byte <= '9') ||
		    (byte && (strchr("-._~", byte) || strchr(kept, byte))))
			buffer_append_char(buffer, (char)byte);
		else
			buffer_printf(buffer, "%%%02X", byte);
	}
}

void name_append_decoded(struct buffer *buffer, struct bytes encoded)
{
	for (size_t i = 0; i < encoded.size; i++) {
		uint8_t byte = encoded.data[i], decoded;
		struct bytes digits;
		size_t size;
		if (byte == '%' && bytes_slice(encoded, i + 1, 2, &digits) &&
		    text_parse_hex_bytes(digits, &decoded, 1, &size) && size == 1) {
			byte = decoded;
			i += 2;
		}
		buffer_append_char(buffer, (char)byte);
	}
}
