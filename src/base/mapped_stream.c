#include "base/mapped_stream.h"

#include <sys/mman.h>

#include "base/file.h"

// What is looked at within the window need not be mapped a second time.
enum { WINDOW_BYTES = 40 << 20 };
// One fault maps at most an aligned piece of this size, so pages are given up in such pieces.
enum { PIECE_BYTES = 2 << 20 };
// A sweep walks the page tables of the whole file, so their number is bounded.
enum { LEAST_BYTES_PER_SWEEP = 32 << 20, MOST_SWEEPS = 64 };

void mapped_stream_init(struct mapped_stream *stream, int fd, size_t lag_bytes, size_t stream_count)
{
	*stream = (struct mapped_stream){
		.fd = fd,
		.window_bytes = WINDOW_BYTES / stream_count,
		.lag_bytes = lag_bytes / stream_count,
		.lowest_finished = SIZE_MAX,
	};
	// A file that cannot be mapped can still be read.
	error_destroy(file_map(fd, &stream->bytes));
	// The kernel reads ahead by itself. MADV_SEQUENTIAL would make it cache the file in small
	// pages, which take several times as long to map.
	if (stream->bytes.size)
		stream->first_byte = stream->bytes.data[0];
}

void mapped_stream_deinit(struct mapped_stream *stream)
{
	file_unmap(&stream->bytes);
}

static size_t start_of_piece(const struct mapped_stream *stream, size_t offset)
{
	size_t within = ((uintptr_t)stream->bytes.data + offset) % PIECE_BYTES;
	return offset - MIN_OF(within, offset);
}

// The piece that holds `end` stays.
static void give_up(const struct mapped_stream *stream, size_t start, size_t end)
{
	start = start_of_piece(stream, start);
	end = start_of_piece(stream, end);
	if (start < end)
		madvise((void *)(stream->bytes.data + start), end - start, MADV_DONTNEED);
}

static void give_up_beyond_window(const struct mapped_stream *stream, size_t start, size_t end)
{
	give_up(stream, MAX_OF(start, stream->window_start + stream->window_bytes), end);
}

void mapped_stream_look_ahead(struct mapped_stream *stream, size_t offset)
{
	give_up_beyond_window(stream, stream->looked_until, offset);
	stream->looked_until = offset;
}

static size_t less_lag(const struct mapped_stream *stream, size_t offset)
{
	return offset - MIN_OF(offset, stream->lag_bytes);
}

static void move_window(struct mapped_stream *stream)
{
	size_t start = less_lag(stream, stream->lowest_finished);
	give_up(stream, stream->window_start, start);
	stream->window_start = start;
	stream->lowest_finished = SIZE_MAX;
	stream->finished_since_move = 0;
}

// A thread that lags further than was foreseen maps pages again that were given up.
static void sweep(struct mapped_stream *stream)
{
	give_up(stream, 0, stream->window_start);
	give_up_beyond_window(stream, 0, stream->bytes.size);
	stream->finished_since_sweep = 0;
}

void mapped_stream_finish(struct mapped_stream *stream, size_t offset, size_t size)
{
	give_up_beyond_window(stream, less_lag(stream, offset), less_lag(stream, offset + size));
	stream->lowest_finished = MIN_OF(stream->lowest_finished, offset);
	stream->finished_since_move += size;
	stream->finished_since_sweep += size;
	if (stream->finished_since_move >= PIECE_BYTES)
		move_window(stream);
	if (stream->finished_since_sweep >=
	    MAX_OF(stream->bytes.size / MOST_SWEEPS, LEAST_BYTES_PER_SWEEP))
		sweep(stream);
}

// After a failed access, the guard has replaced the whole mapping with zeros.
bool mapped_stream_is_intact(const struct mapped_stream *stream)
{
	struct stat status;
	return !stream->bytes.size ||
	       (stream->bytes.data[0] == stream->first_byte && !fstat(stream->fd, &status) &&
		(uint64_t)status.st_size >= stream->bytes.size);
}
