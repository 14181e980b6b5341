// A large file that is read where it lies in the page cache. That saves copying it, and the parts
// that no one looks at, such as most of a saved stack, cost nothing.
//
// Mapped pages count as the process's memory, so only a window of them stays mapped. The reader
// says how far it has looked ahead and what it has finished with, and the window follows. That
// affects only memory and speed: every byte stays readable, on any thread, until the end.
#ifndef SYMFOLD_BASE_MAPPED_STREAM_H
#define SYMFOLD_BASE_MAPPED_STREAM_H

#include "base/bytes.h"
#include "base/error.h"

struct mapped_stream {
	struct bytes bytes; // empty if the file cannot be mapped

	// Private.
	int fd;
	uint8_t first_byte;
	size_t window_start, window_bytes, lag_bytes;
	size_t looked_until;
	size_t lowest_finished, finished_since_move, finished_since_sweep;
};

// Borrows `fd`, whose first byte must not be zero. Other threads may still want the last
// `lag_bytes` that were finished. `stream_count` streams share the memory of one.
void mapped_stream_init(struct mapped_stream *stream, int fd, size_t lag_bytes,
			size_t stream_count);
void mapped_stream_deinit(struct mapped_stream *stream);

// A first pass over the file has come this far.
void mapped_stream_look_ahead(struct mapped_stream *stream, size_t offset);
// The reader has used these bytes for the last time. Parts may be finished in any order.
void mapped_stream_finish(struct mapped_stream *stream, size_t offset, size_t size);
// False if the file has shrunk or could not be read, so that zeros were seen in its place.
bool mapped_stream_is_intact(const struct mapped_stream *stream);

#endif
