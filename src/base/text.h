// Untrusted text: cleaning, UTF-16, numbers and paths.
#ifndef SYMFOLD_BASE_TEXT_H
#define SYMFOLD_BASE_TEXT_H

#include "base/buffer.h"

#define TEXT_REPLACEMENT "\xef\xbf\xbd"

struct size_text {
	char string[32];
};

// The bytes in the first character of non-empty text; 1 if it is invalid.
size_t text_character_length(struct bytes text);
// The length of the prefix that is valid UTF-8 without control characters.
size_t text_clean_length(struct bytes text);
// Appends `text`, with U+FFFD for each control character and invalid byte.
void text_append_clean(struct buffer *buffer, struct bytes text);
// The same in place, which costs no copy for text that is clean already.
void text_clean(struct buffer *text);
// Appends UTF-16LE as UTF-8, with U+FFFD for each lone surrogate.
void text_append_utf16(struct buffer *buffer, struct bytes units);
// The number of characters in valid UTF-8.
size_t text_character_count(struct bytes text);
// Edits between the first 40 bytes of two words, where swapping two neighbours is one.
size_t text_edit_distance(struct bytes a, struct bytes b);
struct bytes text_trim(struct bytes text);
// What follows the last `/` or `\`.
struct bytes text_base_name(struct bytes path);
// Gives what precedes the next `separator` and moves `rest` past it.
struct bytes text_split(struct bytes *rest, char separator);

// Editors on Windows put one at the start of a UTF-8 file.
static inline struct bytes text_without_byte_order_mark(struct bytes text)
{
	return bytes_skip(text, bytes_starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
}

// These take the whole text, and fail on overflow. Hex may begin with "0x".
bool text_parse_decimal(struct bytes text, uint64_t *out);
bool text_parse_hex(struct bytes text, uint64_t *out);
// A number such as 12, 0.25 or 1e+06, times 10 to the `decimals`, and rounded.
bool text_parse_scaled(struct bytes text, int decimals, unsigned __int128 *out);
// A number of bytes such as 4096, 500M or 1.5GiB. The units are powers of 1024.
bool text_parse_size(struct bytes text, uint64_t *out);
// The other way, for messages: "12.0 KiB" or "1.5 MiB".
struct size_text text_of_size(uint64_t bytes);
// Pairs of hex digits, as at most `capacity` bytes.
bool text_parse_hex_bytes(struct bytes text, uint8_t *out, size_t capacity, size_t *size_out);
// The size of the whole lines at the start of `text` that begin with a tab.
size_t text_indented_size(struct bytes text);

#endif
