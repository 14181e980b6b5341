// How a Flight Recorder file writes integers and strings. The JDK's RecordingInput and
// StringParser are the reference.
#ifndef SYMFOLD_READ_JFR_ENCODING_H
#define SYMFOLD_READ_JFR_ENCODING_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/buffer.h"
#include "base/cursor.h"

enum jfr_string_encoding {
	JFR_STRING_NULL,
	JFR_STRING_EMPTY,
	JFR_STRING_CONSTANT, // a key in the pool of java.lang.String
	JFR_STRING_UTF8,
	JFR_STRING_CHARS, // UTF-16 units, each an integer
	JFR_STRING_LATIN1,
};

enum { JFR_WINDOW_BYTES = 64 };

// A bit for each of JFR_WINDOW_BYTES that is below 0x80, and so ends an integer. Stack traces are
// most of a file and are nothing but integers, so this saves a branch for most of its bytes.
static inline uint64_t jfr_find_integer_ends(const uint8_t *window)
{
	uint64_t goes_on = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
	for (unsigned at = 0; at < JFR_WINDOW_BYTES; at += sizeof(__m128i))
		goes_on |=
			(uint64_t)_mm_movemask_epi8(_mm_loadu_si128((const __m128i *)(window + at)))
			<< at;
#else
	for (unsigned at = 0; at < JFR_WINDOW_BYTES; at += sizeof(uint64_t)) {
		uint64_t high_bits = load_le64(window + at) & UINT64_C(0x8080808080808080);
		goes_on |= high_bits * UINT64_C(0x0002040810204081) >> 56 << at;
	}
#endif
	return ~goes_on;
}

// Like LEB128, except that a ninth byte is the last and gives all of its 8 bits.
static inline uint64_t jfr_read_integer(struct cursor *cursor)
{
	const uint8_t *data = cursor->data + cursor->offset;
	size_t left = cursor_left(cursor);
	if (left && data[0] < 0x80) {
		cursor->offset++;
		return data[0];
	}
	uint64_t value = 0;
	for (size_t i = 0; i < left; i++) {
		value |= (uint64_t)(i < 8 ? data[i] & 0x7f : data[i]) << 7 * i;
		if (data[i] < 0x80 || i == 8) {
			cursor->offset += i + 1;
			return value;
		}
	}
	cursor_fail(cursor);
	return 0;
}

// The length of a list whose items take at least a byte each.
static inline size_t jfr_read_count(struct cursor *cursor)
{
	uint64_t count = jfr_read_integer(cursor);
	if (count <= cursor_left(cursor))
		return count;
	cursor_fail(cursor);
	return 0;
}

void jfr_skip_integers(struct cursor *cursor, size_t count);
// Appends so many of Java's chars as UTF-8.
void jfr_read_chars(struct cursor *cursor, size_t count, struct buffer *out);
// Appends a string to `out` as UTF-8, or skips it if `out` is NULL. Returns true if the string
// is only a reference to a constant, and gives its key. An unknown encoding fails the cursor.
bool jfr_read_string(struct cursor *cursor, struct buffer *out, uint64_t *key_out);

#endif
