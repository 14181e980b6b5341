// Buffered output to a file, a descriptor, memory or a callback. The first
// failure is remembered, so write freely and let output_finish() report it.
#ifndef SYMFOLD_BASE_OUTPUT_H
#define SYMFOLD_BASE_OUTPUT_H

#include "base/buffer.h"

typedef struct symfold_error *output_sink(void *context, struct bytes data);

struct output {
	// Private, but for the inline fast path.
	char *next, *end;
	struct output_state *state;
};

// NULL and "-" are standard output. A file appears whole at output_finish() or
// not at all; a device or FIFO is written directly.
MUST_USE struct symfold_error *output_open(const char *path, struct output **out);
MUST_USE struct symfold_error *output_open_standard_error(struct output **out);
MUST_USE struct symfold_error *output_open_buffer(struct buffer *buffer, struct output **out);
MUST_USE struct symfold_error *output_open_sink(output_sink *sink, void *context,
						struct output **out);
MUST_USE struct symfold_error *output_finish(struct output *output);
// Abandons an unfinished file.
void output_destroy(struct output *output);
DEFINE_SCOPED(output_destroy, struct output)

// Lets only the owner read the file that will appear. Other kinds of output stay as they are.
void output_make_private(struct output *output);
bool output_is_terminal(const struct output *output);
// The columns that text for people should keep to, or 0 for no limit. A file has none.
size_t output_columns(const struct output *output);
// The remembered failure, for long loops that should stop early.
MUST_USE struct symfold_error *output_check(const struct output *output);
void output_flush(struct output *output);
void output_write_slowly(struct output *output, struct bytes data);
PRINTF_LIKE(2) void output_printf(struct output *output, const char *format, ...);
void output_u64(struct output *output, uint64_t value);

static inline void output_write(struct output *output, struct bytes data)
{
	if (UNLIKELY(data.size > (size_t)(output->end - output->next))) {
		output_write_slowly(output, data);
	} else if (data.size) {
		memcpy(output->next, data.data, data.size);
		output->next += data.size;
	}
}

static inline void output_string(struct output *output, const char *text)
{
	output_write(output, bytes_of(text, strlen(text)));
}

static inline void output_char(struct output *output, char character)
{
	output_write(output, bytes_of(&character, 1));
}

#endif
