#include "base/buffer.h"

#include <stdio.h>

void buffer_deinit(struct buffer *buffer)
{
	vector_deinit(&buffer->text);
	buffer->failed = false;
}

char *buffer_extend(struct buffer *buffer, size_t size)
{
	// The no-memory error is static, so there is nothing to destroy.
	if (buffer->failed || size == SIZE_MAX || vector_reserve(&buffer->text, size + 1)) {
		buffer->failed = true;
		return NULL;
	}
	char *added = buffer->text.items + buffer->text.count;
	buffer->text.count += size;
	added[size] = '\0';
	return added;
}

void buffer_append(struct buffer *buffer, struct bytes view)
{
	char *added = buffer_extend(buffer, view.size);
	if (added && view.size)
		memcpy(added, view.data, view.size);
}

void buffer_append_string(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, bytes_of_string(text));
}

void buffer_append_char(struct buffer *buffer, char character)
{
	buffer_append(buffer, bytes_of(&character, 1));
}

void buffer_append_hex(struct buffer *buffer, struct bytes view)
{
	static const char digits[] = "0123456789abcdef";
	char *added = buffer_extend(buffer, 2 * view.size);
	for (size_t i = 0; added && i < view.size; i++) {
		added[2 * i] = digits[view.data[i] >> 4];
		added[2 * i + 1] = digits[view.data[i] & 15];
	}
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	char short_text[256];
	va_list again;
	va_copy(again, arguments);
	int length = vsnprintf(short_text, sizeof(short_text), format, arguments);
	char *added = buffer_extend(buffer, length < 0 ? SIZE_MAX : (size_t)length);
	if (added && (size_t)length < sizeof(short_text))
		memcpy(added, short_text, (size_t)length);
	else if (added)
		vsnprintf(added, (size_t)length + 1, format, again);
	va_end(again);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
	if (size < buffer->text.count) {
		buffer->text.count = size;
		buffer->text.items[size] = '\0';
	}
}
