// A stream of bytes read through a moving window, whatever lies beneath: a
// file, a pipe, memory, a decompressor or a member of an archive. Errors give
// the cause; the caller adds input_name().
#ifndef SYMFOLD_BASE_INPUT_H
#define SYMFOLD_BASE_INPUT_H

#include "base/bytes.h"
#include "base/monitor.h"

struct input;

// Where an input's bytes come from.
struct input_source {
	// Gives at least one byte, or none at the end. ERROR_TRUNCATED ends the stream
	// early and becomes its input_fault(). Damage is an error like any other: a
	// wrapper notices it only later, so what came before cannot be trusted either.
	struct symfold_error *(*read)(void *state, void *data, size_t size, size_t *read_out);
	void (*destroy)(void *state);
};

// "-" is standard input. Reading reports progress to `monitor` and can be cancelled.
MUST_USE struct symfold_error *input_open(const char *path, struct monitor *monitor,
					  struct input **out);
// Borrows `data`.
MUST_USE struct symfold_error *input_open_memory(const char *name, struct bytes data,
						 struct input **out);
// Takes `state`, even on failure.
MUST_USE struct symfold_error *input_create(const char *name, const struct input_source *source,
					    void *state, struct input **out);
void input_destroy(struct input *input);
DEFINE_SCOPED(input_destroy, struct input)

const char *input_name(const struct input *input);
// The number of bytes consumed so far.
uint64_t input_offset(const struct input *input);
// Why the stream ended early, such as a cut gzip wrapper; else NULL.
const struct symfold_error *input_fault(const struct input *input);
// How many bytes followed the end of the stream's wrappers. Known once the stream has ended.
uint64_t input_stray_bytes(const struct input *input);
void input_set_stray_bytes(struct input *input, uint64_t count);
// When the underlying file last changed, in Unix nanoseconds; 0 for other sources.
int64_t input_modified_ns(const struct input *input);
void input_set_modified_ns(struct input *input, int64_t modified_ns);

// Shows the next bytes without consuming them: at least `size`, and usually far
// more, unless the stream ends first. The window grows only as bytes arrive, so
// `size` may come from the file. Valid until the next peek, skip or line.
MUST_USE struct symfold_error *input_peek(struct input *input, size_t size, struct bytes *out);
// At most what the last peek showed.
void input_consume(struct input *input, size_t size);
// Discards up to `size` bytes; input_offset() tells how many there were.
MUST_USE struct symfold_error *input_skip(struct input *input, uint64_t size);
// Reads the rest of a wrapped stream, since its checksum comes last. Others are left alone.
MUST_USE struct symfold_error *input_verify(struct input *input);

// Lets input_seekable() use threads; 0 is one for each CPU. An input starts with one.
void input_set_jobs(struct input *input, unsigned jobs);
// For formats that seek: a descriptor, owned by the input, whose file holds the
// whole stream from offset 0. Anything but a plain file is first copied to an
// unlinked temporary one. Call it before consuming anything. The stream stays readable.
MUST_USE struct symfold_error *input_seekable(struct input *input, int *fd_out, uint64_t *size_out);
// Goes back to the start, after input_seekable().
void input_rewind(struct input *input);

#endif
