// A growable byte string, always followed by a NUL. A failed allocation is
// remembered, so append freely and call buffer_check() before using the result.
#ifndef SYMFOLD_BASE_BUFFER_H
#define SYMFOLD_BASE_BUFFER_H

#include <stdarg.h>

#include "base/bytes.h"
#include "base/vector.h"

struct buffer {
	VECTOR(char) text;
	bool failed;
};

void buffer_deinit(struct buffer *buffer);
// Adds `size` uninitialised bytes and returns them, or NULL.
char *buffer_extend(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, struct bytes view);
void buffer_append_string(struct buffer *buffer, const char *text);
void buffer_append_char(struct buffer *buffer, char character);
void buffer_append_hex(struct buffer *buffer, struct bytes view);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
__attribute__((format(printf, 2, 0))) void buffer_vprintf(struct buffer *buffer, const char *format,
							  va_list arguments);
void buffer_truncate(struct buffer *buffer, size_t size);

static inline void buffer_clear(struct buffer *buffer)
{
	buffer_truncate(buffer, 0);
}

static inline size_t buffer_size(const struct buffer *buffer)
{
	return buffer->text.count;
}

static inline const char *buffer_string(const struct buffer *buffer)
{
	return buffer->text.items ?: "";
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
	return bytes_of(buffer_string(buffer), buffer_size(buffer));
}

MUST_USE static inline struct symfold_error *buffer_check(const struct buffer *buffer)
{
	return buffer->failed ? error_no_memory() : NULL;
}

#endif
