// A borrowed view of bytes or text, and unaligned little-endian loads.
#ifndef SYMFOLD_BASE_BYTES_H
#define SYMFOLD_BASE_BYTES_H

#include <endian.h>
#include <string.h>
#include <strings.h>

#include "base/scope.h"

struct bytes {
	const uint8_t *data;
	size_t size;
};

#define BYTES_LITERAL(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})
// The arguments for "%.*s".
#define BYTES_FORMAT(view) (int)(view).size, (view).data ? (const char *)(view).data : ""

static inline struct bytes bytes_of(const void *data, size_t size)
{
	return (struct bytes){data, size};
}

// NULL gives the empty view.
static inline struct bytes bytes_of_string(const char *text)
{
	return bytes_of(text ?: "", text ? strlen(text) : 0);
}

// At most the first `size` bytes.
static inline struct bytes bytes_head(struct bytes view, size_t size)
{
	return bytes_of(view.data, MIN_OF(size, view.size));
}

// What follows the first `count` bytes; empty if there are fewer.
static inline struct bytes bytes_skip(struct bytes view, size_t count)
{
	count = MIN_OF(count, view.size);
	return count ? bytes_of(view.data + count, view.size - count) : view;
}

// False if the range is not wholly inside `view`.
static inline bool bytes_slice(struct bytes view, uint64_t offset, uint64_t size, struct bytes *out)
{
	if (offset > view.size || size > view.size - offset)
		return false;
	*out = bytes_head(bytes_skip(view, offset), size);
	return true;
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
	return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

static inline bool bytes_equal_ignoring_case(struct bytes a, struct bytes b)
{
	return a.size == b.size &&
	       (!a.size || !strncasecmp((const char *)a.data, (const char *)b.data, a.size));
}

static inline int bytes_compare(struct bytes a, struct bytes b)
{
	size_t shared = MIN_OF(a.size, b.size);
	return (shared ? memcmp(a.data, b.data, shared) : 0) ?: COMPARE(a.size, b.size);
}

static inline size_t bytes_common_prefix(struct bytes a, struct bytes b)
{
	size_t most = MIN_OF(a.size, b.size), size = 0;
	while (size + 8 <= most && !memcmp(a.data + size, b.data + size, 8))
		size += 8;
	while (size < most && a.data[size] == b.data[size])
		size++;
	return size;
}

static inline bool bytes_is(struct bytes view, const char *text)
{
	return bytes_equal(view, bytes_of_string(text));
}

static inline bool bytes_starts_with(struct bytes view, const char *prefix)
{
	return bytes_is(bytes_head(view, strlen(prefix)), prefix);
}

static inline bool bytes_ends_with(struct bytes view, const char *suffix)
{
	return view.size >= strlen(suffix) &&
	       bytes_is(bytes_skip(view, view.size - strlen(suffix)), suffix);
}

// Drops a final `suffix`, whatever its case.
static inline struct bytes bytes_without_suffix(struct bytes view, const char *suffix)
{
	size_t stem = view.size - strlen(suffix);
	bool present = view.size >= strlen(suffix) &&
		       bytes_equal_ignoring_case(bytes_skip(view, stem), bytes_of_string(suffix));
	return present ? bytes_head(view, stem) : view;
}

// The index of the first `byte`, or `view.size`.
static inline size_t bytes_find(struct bytes view, uint8_t byte)
{
	const uint8_t *found = view.size ? memchr(view.data, byte, view.size) : NULL;
	return found ? (size_t)(found - view.data) : view.size;
}

static inline uint16_t load_le16(const void *data)
{
	uint16_t value;
	memcpy(&value, data, sizeof(value));
	return le16toh(value);
}

static inline uint32_t load_le32(const void *data)
{
	uint32_t value;
	memcpy(&value, data, sizeof(value));
	return le32toh(value);
}

static inline uint64_t load_le64(const void *data)
{
	uint64_t value;
	memcpy(&value, data, sizeof(value));
	return le64toh(value);
}

#endif
