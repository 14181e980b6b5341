// Bounds-checked reads. After an overrun every read gives zero, so check once,
// before any value sizes an allocation or a loop. Write one read per statement:
// C leaves the order of arguments and initializers open.
#ifndef SYMFOLD_BASE_CURSOR_H
#define SYMFOLD_BASE_CURSOR_H

#include "base/bytes.h"
#include "base/error.h"

struct cursor {
	const uint8_t *data;
	size_t size; // cut to `offset` on failure
	size_t offset;
	bool failed;
};

static inline struct cursor cursor_over(struct bytes view)
{
	return (struct cursor){.data = view.data ?: (const uint8_t *)"", .size = view.size};
}

static inline bool cursor_failed(const struct cursor *cursor)
{
	return cursor->failed;
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->size - cursor->offset;
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->size = cursor->offset;
	cursor->failed = true;
}

static inline struct symfold_error *cursor_error(const struct cursor *cursor, const char *what)
{
	return error_create(ERROR_TRUNCATED, "%s ends early, at byte %zu", what, cursor->offset);
}

// The next `size` bytes, or NULL.
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
	if (UNLIKELY(size > cursor_left(cursor))) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->offset += size;
	return cursor->data + cursor->offset - size;
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
	cursor_take(cursor, size);
}

static inline void cursor_seek(struct cursor *cursor, uint64_t offset)
{
	if (cursor->failed || offset > cursor->size)
		cursor_fail(cursor);
	else
		cursor->offset = offset;
}

// Skips to a multiple of `alignment`, or to the end if that comes first.
static inline void cursor_align(struct cursor *cursor, size_t alignment)
{
	size_t padding = (alignment - cursor->offset % alignment) % alignment;
	cursor->offset += MIN_OF(padding, cursor_left(cursor));
}

static inline struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
{
	const uint8_t *data = cursor_take(cursor, size);
	return data ? bytes_of(data, size) : BYTES_LITERAL("");
}

// `count` elements, without overflow in the product.
static inline struct bytes cursor_array(struct cursor *cursor, uint64_t count, size_t element_size)
{
	uint64_t size;
	return cursor_bytes(cursor,
			    __builtin_mul_overflow(count, element_size, &size) ? UINT64_MAX : size);
}

// What is left, without consuming it.
static inline struct bytes cursor_rest(const struct cursor *cursor)
{
	return bytes_of(cursor->data + cursor->offset, cursor_left(cursor));
}

static inline void cursor_copy(struct cursor *cursor, void *out, size_t size)
{
	const uint8_t *data = cursor_take(cursor, size);
	if (data)
		memcpy(out, data, size);
	else
		memset(out, 0, size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	const uint8_t *data = cursor_take(cursor, 1);
	return data ? *data : 0;
}

static inline uint16_t cursor_le16(struct cursor *cursor)
{
	const uint8_t *data = cursor_take(cursor, 2);
	return data ? load_le16(data) : 0;
}

static inline uint32_t cursor_le32(struct cursor *cursor)
{
	const uint8_t *data = cursor_take(cursor, 4);
	return data ? load_le32(data) : 0;
}

static inline uint64_t cursor_le64(struct cursor *cursor)
{
	const uint8_t *data = cursor_take(cursor, 8);
	return data ? load_le64(data) : 0;
}

static inline uint64_t cursor_pointer(struct cursor *cursor, unsigned pointer_size)
{
	return pointer_size == 4 ? cursor_le32(cursor) : cursor_le64(cursor);
}

// Also protobuf's and nettrace's varint.
static inline uint64_t cursor_uleb128(struct cursor *cursor)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 70; shift += 7) {
		uint8_t byte = cursor_u8(cursor);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	cursor_fail(cursor);
	return 0;
}

static inline int64_t cursor_sleb128(struct cursor *cursor)
{
	size_t start = cursor->offset;
	uint64_t value = cursor_uleb128(cursor);
	size_t bits = 7 * (cursor->offset - start);
	if (bits && bits < 64 && value >> (bits - 1))
		value |= UINT64_MAX << bits;
	return (int64_t)value;
}

// Text up to a NUL, which is consumed but not included.
static inline struct bytes cursor_cstring(struct cursor *cursor)
{
	size_t length = bytes_find(cursor_rest(cursor), 0);
	return bytes_head(cursor_bytes(cursor, length + 1), length);
}

// UTF-16 up to a zero unit, which is consumed but not included.
static inline struct bytes cursor_utf16_string(struct cursor *cursor)
{
	struct bytes rest = cursor_rest(cursor);
	size_t length = 0;
	while (length + 2 <= rest.size && load_le16(rest.data + length))
		length += 2;
	return bytes_head(cursor_bytes(cursor, length + 2), length);
}

#endif
