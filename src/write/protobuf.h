// Appends the fields of a protocol buffer.
#ifndef SYMFOLD_WRITE_PROTOBUF_H
#define SYMFOLD_WRITE_PROTOBUF_H

#include "base/buffer.h"
#include "read/pprof/schema.h"

enum { PROTOBUF_MOST_VARINT_BYTES = 10 };

static inline unsigned protobuf_varint_size(uint64_t value)
{
	return (63 - (unsigned)__builtin_clzll(value | 1)) / 7 + 1;
}

// Gives the size.
static inline size_t protobuf_encode_varint(uint64_t value, uint8_t *out)
{
	size_t size = 0;
	for (; value >= 0x80; value >>= 7)
		out[size++] = (uint8_t)(value | 0x80);
	out[size++] = (uint8_t)value;
	return size;
}

static inline void protobuf_put_varint(struct buffer *out, uint64_t value)
{
	// Encoding in place saves two calls for each number.
	if (vector_reserve(&out->text, PROTOBUF_MOST_VARINT_BYTES + 1)) {
		out->failed = true;
		return;
	}
	out->text.count +=
		protobuf_encode_varint(value, (uint8_t *)out->text.items + out->text.count);
	out->text.items[out->text.count] = '\0';
}

// Zero is the default, and is left out.
static inline void protobuf_put_number(struct buffer *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	protobuf_put_varint(out, field << 3 | WIRE_VARINT);
	protobuf_put_varint(out, value);
}

static inline void protobuf_put_bytes(struct buffer *out, unsigned field, struct bytes value)
{
	protobuf_put_varint(out, field << 3 | WIRE_BYTES);
	protobuf_put_varint(out, value.size);
	buffer_append(out, value);
}

// Empties `message` into `out`.
static inline void protobuf_put_message(struct buffer *out, unsigned field, struct buffer *message)
{
	protobuf_put_bytes(out, field, buffer_bytes(message));
	out->failed |= message->failed;
	buffer_clear(message);
}

#endif
