// Pieces are compressed apart, on every core, and joined into one deflate stream (RFC 1951). A
// gzip member for each would be simpler, but some readers stop after the first member.
#include "write/gzip.h"

#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#include "write/pieces.h"

// A piece cannot refer back to the one before, which costs little at this size.
enum { PIECE_BYTES = 1 << 20 };
// What inflate() tells in `data_type` when it stops between blocks.
enum { UNUSED_BITS = 7, IN_FINAL_BLOCK = 64, BETWEEN_BLOCKS = 128 };
enum { BLOCK_HEADER_BITS = 3 };

struct compression {
	struct bytes data;
	int level;
	struct monitor *monitor;
};

DEFINE_SCOPED(libdeflate_free_compressor, struct libdeflate_compressor)

// libdeflate ends every stream, and only decoding tells where its final block starts and ends.
static struct symfold_error *find_final_block(struct bytes packed, size_t *start_bit_out,
					      size_t *end_bit_out)
{
	uint8_t discarded[64 << 10];
	z_stream stream = {.next_in = packed.data, .avail_in = (uInt)packed.size};
	*start_bit_out = *end_bit_out = 0;
	int status = inflateInit2(&stream, -MAX_WBITS);
	for (bool has_ended = false; status == Z_OK && !has_ended;) {
		stream.next_out = discarded;
		stream.avail_out = sizeof(discarded);
		status = inflate(&stream, Z_BLOCK);
		if (!(stream.data_type & BETWEEN_BLOCKS))
			continue;
		*start_bit_out = *end_bit_out;
		*end_bit_out = 8 * stream.total_in - (stream.data_type & UNUSED_BITS);
		has_ended = stream.data_type & IN_FINAL_BLOCK;
	}
	inflateEnd(&stream);
	return status == Z_OK ? NULL : error_no_memory();
}

// Takes the mark off the final block, and adds an empty stored one, which ends on a whole byte.
static struct symfold_error *leave_open(struct buffer *packed)
{
	size_t start_bit, end_bit;
	TRY(find_final_block(buffer_bytes(packed), &start_bit, &end_bit));
	packed->text.items[start_bit / 8] ^= (char)(1 << start_bit % 8);
	if (8 * buffer_size(packed) - end_bit < BLOCK_HEADER_BITS)
		buffer_append_char(packed, 0);
	buffer_append(packed, BYTES_LITERAL("\0\0\xff\xff"));
	return NULL;
}

static struct symfold_error *compress_piece(void *context, size_t piece, struct buffer *out)
{
	const struct compression *compression = context;
	TRY(monitor_check(compression->monitor));
	struct bytes rest = bytes_skip(compression->data, piece * PIECE_BYTES);
	size_t size = MIN_OF(rest.size, PIECE_BYTES);
	SCOPED(libdeflate_free_compressor)
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(compression->level);
	size_t most = compressor ? libdeflate_deflate_compress_bound(compressor, size) : 0;
	char *packed = compressor ? buffer_extend(out, most) : NULL;
	if (!packed)
		return error_no_memory();
	buffer_truncate(out,
			libdeflate_deflate_compress(compressor, rest.data, size, packed, most));
	return size < rest.size ? leave_open(out) : NULL;
}

static void write_le32(struct output *output, uint32_t value)
{
	value = htole32(value);
	output_write(output, bytes_of(&value, sizeof(value)));
}

struct symfold_error *gzip_write(struct bytes data, int level, unsigned jobs,
				 struct monitor *monitor, struct output *output)
{
	// RFC 1952: deflate, with no name, time or system.
	output_write(output, BYTES_LITERAL("\x1f\x8b\x08\0\0\0\0\0\0\xff"));
	struct compression compression = {.data = data, .level = level, .monitor = monitor};
	size_t piece_count = (MAX_OF(data.size, 1) - 1) / PIECE_BYTES + 1;
	TRY(pieces_write(jobs, piece_count, compress_piece, &compression, output));
	write_le32(output, libdeflate_crc32(0, data.data, data.size));
	write_le32(output, (uint32_t)data.size);
	return NULL;
}
