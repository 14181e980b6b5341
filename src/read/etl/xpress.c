#include "read/etl/xpress.h"

#include "base/cursor.h"

enum { NO_NIBBLE = -1, COPY_STEP = 8 };

// A length grows through 3 bits, a nibble, a byte, then 16 or 32 bits. Two
// matches share the byte that holds their nibbles.
static uint64_t read_length(struct cursor *cursor, unsigned short_length, int *spare_nibble)
{
	if (short_length < 7)
		return short_length + 3;
	unsigned nibble;
	if (*spare_nibble == NO_NIBBLE) {
		uint8_t pair = cursor_u8(cursor);
		nibble = pair & 15;
		*spare_nibble = pair >> 4;
	} else {
		nibble = (unsigned)*spare_nibble;
		*spare_nibble = NO_NIBBLE;
	}
	if (nibble < 15)
		return nibble + 10;
	unsigned byte = cursor_u8(cursor);
	if (byte < 255)
		return byte + 25;
	uint64_t length = cursor_le16(cursor);
	return (length ?: cursor_le32(cursor)) + 3;
}

// Source and destination may overlap. With room to overshoot, whole words are copied.
static void copy_match(uint8_t *to, size_t distance, size_t length, size_t room)
{
	const uint8_t *from = to - distance;
	if (distance >= COPY_STEP && room - length >= COPY_STEP) {
		for (size_t i = 0; i < length; i += COPY_STEP)
			memcpy(to + i, from + i, COPY_STEP);
	} else {
		for (size_t i = 0; i < length; i++)
			to[i] = from[i];
	}
}

size_t xpress_unpack(struct bytes packed, uint8_t *out, size_t capacity)
{
	struct cursor cursor = cursor_over(packed);
	int spare_nibble = NO_NIBBLE;
	uint32_t flags = 0;
	unsigned flags_left = 0;
	size_t written = 0;
	while (written < capacity) {
		if (!flags_left) {
			flags = cursor_le32(&cursor);
			flags_left = 32;
		}
		if (!(flags >> --flags_left & 1)) {
			uint8_t literal = cursor_u8(&cursor);
			if (cursor_failed(&cursor))
				break;
			out[written++] = literal;
			continue;
		}
		uint16_t match = cursor_le16(&cursor);
		size_t distance = (match >> 3) + 1, room = capacity - written;
		uint64_t length = read_length(&cursor, match & 7, &spare_nibble);
		if (cursor_failed(&cursor) || distance > written)
			break;
		length = MIN_OF(length, room);
		copy_match(out + written, distance, length, room);
		written += length;
	}
	return written;
}
