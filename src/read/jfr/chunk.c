#include "read/jfr/chunk.h"

#include <inttypes.h>

enum { OLDEST_MAJOR_VERSION = 1, NEWEST_MAJOR_VERSION = 2 };
enum { SLACK_OF_CONSTANT_INDEX = 2 };

static uint64_t read_big_endian(struct cursor *cursor, size_t size)
{
	uint64_t value = 0;
	while (size--)
		value = value << 8 | cursor_u8(cursor);
	return value;
}

struct symfold_error *jfr_header_parse(struct bytes head, struct jfr_header *out)
{
	struct cursor cursor = cursor_over(bytes_skip(head, JFR_MAGIC.size));
	unsigned major = (unsigned)read_big_endian(&cursor, 2);
	unsigned minor = (unsigned)read_big_endian(&cursor, 2);
	if (major < OLDEST_MAJOR_VERSION)
		return error_create(ERROR_UNSUPPORTED,
				    "JFR version %u.%u, from Oracle's JDK 7 or 8, is not read; "
				    "record with OpenJDK 8u272 or later, or with async-profiler",
				    major, minor);
	if (major > NEWEST_MAJOR_VERSION)
		return error_create(ERROR_UNSUPPORTED,
				    "JFR version %u.%u is newer than this symfold, which reads "
				    "versions 1 and 2",
				    major, minor);
	out->size = read_big_endian(&cursor, 8);
	out->checkpoint_offset = read_big_endian(&cursor, 8);
	out->metadata_offset = read_big_endian(&cursor, 8);
	out->start_unix_ns = (int64_t)(read_big_endian(&cursor, 8) & INT64_MAX);
	uint64_t duration_ns = read_big_endian(&cursor, 8);
	out->duration_ns = duration_ns < JFR_LONGEST_NS ? (int64_t)duration_ns : 0;
	out->start_ticks = read_big_endian(&cursor, 8);
	out->ticks_per_ns = (double)(int64_t)read_big_endian(&cursor, 8) / 1e9;
	// The JDK counts its flushes in this byte, and clears it at the end. async-profiler
	// leaves it 0, and fills in the offsets only at the end.
	out->is_finished = !cursor_u8(&cursor) && out->metadata_offset;
	return NULL;
}

void jfr_chunk_deinit(struct jfr_chunk *chunk)
{
	jfr_metadata_deinit(&chunk->metadata);
	vector_deinit(&chunk->constants);
	table_deinit(&chunk->constant_index);
	vector_deinit(&chunk->checkpoints);
}

// Going forward finds the metadata and the checkpoints of a cut chunk too, whereas the header
// leads to those at the end.
static struct symfold_error *find_records(struct jfr_chunk *chunk, struct bytes *metadata_out)
{
	struct cursor records = jfr_chunk_cursor(chunk, JFR_HEADER_BYTES);
	struct jfr_record record;
	for (size_t at = records.offset; jfr_next_record(&records, &record); at = records.offset) {
		if (record.type_id == JFR_METADATA_ID)
			*metadata_out = cursor_rest(&record.payload);
		else if (record.type_id == JFR_CHECKPOINT_ID)
			TRY(vector_push(&chunk->checkpoints, (uint32_t)at));
	}
	chunk->bytes.size = records.offset;
	return NULL;
}

// Leaves the cursor at the checkpoint's number of pools, and gives the distance to the checkpoint
// before it, or 0.
static uint64_t open_checkpoint(const struct jfr_chunk *chunk, uint32_t offset, struct cursor *out)
{
	struct cursor records = jfr_chunk_cursor(chunk, offset);
	struct jfr_record record;
	jfr_next_record(&records, &record);
	*out = record.payload;
	jfr_skip_integers(out, 2); // its start time and duration
	uint64_t distance = jfr_read_integer(out);
	cursor_skip(out, 1); // why it was written
	return distance;
}

static struct symfold_error *check_links(const struct jfr_chunk *chunk)
{
	const u32_vector *offsets = &chunk->checkpoints;
	if (chunk->header.metadata_offset >= chunk->bytes.size)
		return error_create(ERROR_DAMAGED, "its header places the metadata past its end");
	uint64_t offset = chunk->header.checkpoint_offset;
	for (size_t steps = 0; steps < offsets->count; steps++) {
		size_t index = VECTOR_PARTITION(item, offsets, *item < offset);
		if (index == offsets->count || offsets->items[index] != offset)
			return error_create(ERROR_DAMAGED,
					    "it refers to constants at offset %" PRIu64
					    ", where there are none",
					    offset);
		struct cursor pools;
		uint64_t distance = open_checkpoint(chunk, offsets->items[index], &pools);
		if (!distance)
			return NULL;
		offset += distance;
	}
	return error_create(ERROR_DAMAGED,
			    "its chain of constant pools has a cycle, or leads nowhere");
}

static struct symfold_error *index_pool(struct jfr_chunk *chunk, const struct jfr_type *type,
					struct cursor *cursor)
{
	for (size_t left = jfr_read_count(cursor); left && !cursor_failed(cursor); left--) {
		struct jfr_constant constant = {jfr_read_integer(cursor), type->index};
		constant.offset = (uint32_t)cursor->offset;
		jfr_skip_value(cursor, type);
		// A constant may be written again. As in the JDK, its first value holds.
		if (jfr_chunk_find(chunk, type, constant.key) != NO_ID)
			continue;
		TRY(vector_push(&chunk->constants, constant));
		TRY(table_insert(&chunk->constant_index, jfr_constant_hash(type, constant.key),
				 chunk->constants.count - 1));
	}
	return NULL;
}

static struct symfold_error *index_checkpoint(struct jfr_chunk *chunk, uint32_t offset)
{
	struct cursor cursor;
	open_checkpoint(chunk, offset, &cursor);
	for (size_t left = jfr_read_count(&cursor); left && !cursor_failed(&cursor); left--) {
		uint64_t id = jfr_read_integer(&cursor);
		const struct jfr_type *type = jfr_metadata_type(&chunk->metadata, id);
		if (type)
			TRY(index_pool(chunk, type, &cursor));
		else if (chunk->is_partial)
			return NULL; // The metadata that defines it was yet to come.
		else if (!cursor_failed(&cursor))
			return error_create(ERROR_DAMAGED,
					    "it has constants of type %" PRIu64
					    ", which its metadata does not define",
					    id);
	}
	return cursor_failed(&cursor)
		       ? error_create(ERROR_DAMAGED, "its constants at offset %u are damaged",
				      offset)
		       : NULL;
}

struct symfold_error *jfr_chunk_load(struct jfr_chunk *chunk, const struct jfr_header *header,
				     struct bytes bytes)
{
	chunk->header = *header;
	chunk->bytes = bytes;
	// Chunks are alike. A table that starts large never grows, and its searches seldom collide.
	TRY(table_reset(&chunk->constant_index,
			MIN_OF(SLACK_OF_CONSTANT_INDEX * chunk->constants.count, bytes.size / 16)));
	chunk->constants.count = chunk->checkpoints.count = 0;
	struct bytes metadata = {0};
	TRY(find_records(chunk, &metadata));
	bool is_whole = chunk->bytes.size == header->size;
	chunk->is_partial = !is_whole || !header->is_finished;
	if (header->ticks_per_ns <= 0)
		return error_create(ERROR_DAMAGED, "its header gives its clock no rate");
	if (!metadata.data)
		return error_create(ERROR_DAMAGED, "it has no metadata to describe its events");
	if (!chunk->checkpoints.count)
		return error_create(ERROR_DAMAGED, "it has no constants to name its stacks");
	TRY(jfr_metadata_read(&chunk->metadata, metadata));
	if (!chunk->is_partial)
		TRY(check_links(chunk));
	VECTOR_FOR_EACH(offset, &chunk->checkpoints)
		TRY(index_checkpoint(chunk, *offset));
	return NULL;
}

void jfr_chunk_read_constant(const struct jfr_chunk *chunk, uint32_t index, struct jfr_object *out)
{
	const struct jfr_constant *constant = &chunk->constants.items[index];
	struct cursor cursor = jfr_chunk_cursor(chunk, constant->offset);
	jfr_read_object(&cursor, &chunk->metadata.types.items[constant->type], out);
}

bool jfr_chunk_flag(const struct jfr_chunk *chunk, const struct jfr_object *object,
		    enum jfr_role role)
{
	const struct jfr_field *field = object->type->field_of_role[role];
	if (!field || !jfr_is_flag(field))
		return false;
	struct cursor cursor = jfr_chunk_cursor(chunk, object->values[role]);
	return cursor_u8(&cursor);
}
