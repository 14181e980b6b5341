#include "symbols/pdb/msf.h"

#include <inttypes.h>

#include "base/cursor.h"

enum { MAGIC_BYTES = 32, LEAST_BLOCK_BYTES = 512, MOST_BLOCK_BYTES = 65536 };

static uint64_t block_offset(const struct msf *msf, struct msf_stream stream, uint64_t index)
{
	return (uint64_t)load_le32(stream.blocks + 4 * index) * msf->block_size;
}

static uint64_t blocks_for(const struct msf *msf, uint64_t size)
{
	return (size + msf->block_size - 1) / msf->block_size;
}

// Reads the block numbers of a stream of `size` bytes.
static struct symfold_error *take_stream(const struct msf *msf, struct cursor *cursor,
					 uint64_t size, struct msf_stream *out)
{
	uint64_t count = blocks_for(msf, size);
	struct msf_stream stream = {(uint32_t)size, cursor_array(cursor, count, 4).data};
	if (cursor_failed(cursor) || size > msf->file.size)
		return error_create(ERROR_DAMAGED, "the PDB's stream directory is damaged");
	for (uint64_t i = 0; i < count; i++) {
		if (block_offset(msf, stream, i) + msf->block_size > msf->file.size)
			return error_create(ERROR_DAMAGED, "a PDB stream lies outside the file");
	}
	*out = stream;
	return NULL;
}

static struct symfold_error *gather(const struct msf *msf, struct msf_stream stream,
				    uint64_t offset, uint64_t size, struct arena *copies,
				    struct bytes *out)
{
	*out = BYTES_LITERAL("");
	if (!size)
		return NULL;
	uint64_t block = offset / msf->block_size;
	uint64_t within = offset % msf->block_size;
	uint64_t count = blocks_for(msf, within + size);
	uint64_t start = block_offset(msf, stream, block);
	uint64_t adjacent = 1;
	while (adjacent < count &&
	       block_offset(msf, stream, block + adjacent) == start + adjacent * msf->block_size)
		adjacent++;
	if (adjacent == count) {
		*out = bytes_of(msf->file.data + start + within, size);
		return NULL;
	}

	uint8_t *copy = arena_allocate(copies, size);
	if (!copy)
		return error_no_memory();
	for (uint64_t done = 0; done < size; block++, within = 0) {
		uint64_t part = MIN_OF(size - done, msf->block_size - within);
		memcpy(copy + done, msf->file.data + block_offset(msf, stream, block) + within,
		       part);
		done += part;
	}
	*out = bytes_of(copy, size);
	return NULL;
}

// The header lists the blocks that list the blocks of the directory.
static struct symfold_error *find_directory(struct msf *msf, struct bytes *out)
{
	struct cursor cursor = cursor_over(msf->file);
	cursor_skip(&cursor, MAGIC_BYTES);
	uint32_t block_size = cursor_le32(&cursor);
	cursor_skip(&cursor, 4); // the free block map
	uint64_t file_size = (uint64_t)cursor_le32(&cursor) * block_size;
	uint32_t directory_size = cursor_le32(&cursor);
	cursor_skip(&cursor, 4);
	if (cursor_failed(&cursor))
		return cursor_error(&cursor, "the PDB's header");
	if (block_size < LEAST_BLOCK_BYTES || block_size > MOST_BLOCK_BYTES ||
	    (block_size & (block_size - 1)))
		return error_create(ERROR_DAMAGED, "the PDB has blocks of %" PRIu32 " bytes",
				    block_size);
	if (file_size > msf->file.size)
		return error_create(ERROR_TRUNCATED,
				    "the PDB is cut short: %zu of %" PRIu64 " bytes",
				    msf->file.size, file_size);
	msf->block_size = block_size;

	struct msf_stream list = {0}, directory = {0};
	TRY(take_stream(msf, &cursor, 4 * blocks_for(msf, directory_size), &list));
	TRY(gather(msf, list, 0, list.size, &msf->directory, out));
	cursor = cursor_over(*out);
	TRY(take_stream(msf, &cursor, directory_size, &directory));
	return gather(msf, directory, 0, directory.size, &msf->directory, out);
}

struct symfold_error *msf_init(struct msf *msf, struct bytes file)
{
	msf->file = file;
	struct bytes directory = {0};
	TRY(find_directory(msf, &directory));
	struct cursor cursor = cursor_over(directory);
	uint32_t count = cursor_le32(&cursor);
	struct bytes sizes = cursor_array(&cursor, count, 4);
	if (cursor_failed(&cursor))
		return cursor_error(&cursor, "the PDB's stream directory");
	TRY(vector_resize(&msf->streams, count));
	for (size_t i = 0; i < count; i++) {
		uint32_t size = load_le32(sizes.data + 4 * i);
		bool deleted = size == UINT32_MAX;
		TRY(take_stream(msf, &cursor, deleted ? 0 : size, &msf->streams.items[i]));
	}
	return NULL;
}

void msf_deinit(struct msf *msf)
{
	vector_deinit(&msf->streams);
	arena_deinit(&msf->directory);
}

uint32_t msf_stream_size(const struct msf *msf, uint32_t stream)
{
	return stream < msf->streams.count ? msf->streams.items[stream].size : 0;
}

struct symfold_error *msf_read(const struct msf *msf, uint32_t stream, uint64_t offset,
			       uint64_t size, struct arena *copies, struct bytes *out)
{
	*out = BYTES_LITERAL("");
	if (!size)
		return NULL;
	if (saturating_add(offset, size) > msf_stream_size(msf, stream))
		return error_create(ERROR_DAMAGED, "PDB stream %" PRIu32 " ends early", stream);
	return gather(msf, msf->streams.items[stream], offset, size, copies, out);
}
