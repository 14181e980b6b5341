#include "symbols/portable_pdb/portable_pdb.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/limits.h"
#include "model/il_address.h"
#include "symbols/portable_pdb/documents.h"
#include "symbols/portable_pdb/sequence_points.h"

#define EMBEDDED_MAGIC "MPDB"

struct reader {
	struct index_job *job;
	struct metadata metadata;
	// Rows may share blobs, so a small file could otherwise ask for endless work.
	uint64_t bytes_left;
	u32_vector file_plus_one; // by document: its name's id in the index
	struct documents documents;
	sequence_points points;
	struct buffer name;
};

static void reader_deinit(struct reader *reader)
{
	vector_deinit(&reader->file_plus_one);
	documents_deinit(&reader->documents);
	vector_deinit(&reader->points);
	buffer_deinit(&reader->name);
}

bool portable_pdb_probe(struct bytes head)
{
	return bytes_starts_with(head, METADATA_MAGIC);
}

struct symfold_error *portable_pdb_identity(struct bytes file, struct identity *out)
{
	struct metadata metadata;
	TRY(metadata_open(file, &metadata));
	*out = identity_of_pdb(metadata.pdb_stream.data, PORTABLE_PDB_AGE, NULL);
	return NULL;
}

static struct symfold_error *open_blob(struct reader *reader, uint32_t offset, struct cursor *out)
{
	*out = metadata_blob(&reader->metadata, offset);
	if (cursor_left(out) > reader->bytes_left)
		return error_create(ERROR_LIMIT, "the portable PDB repeats its data too often");
	reader->bytes_left -= cursor_left(out);
	return NULL;
}

// A name is a separator, which may be none, and the blobs of the parts between separators.
static struct symfold_error *read_document_name(struct reader *reader, uint32_t document)
{
	struct buffer *name = &reader->name;
	struct cursor parts, part;
	TRY(open_blob(reader,
		      metadata_cell(&reader->metadata, TABLE_DOCUMENT, document, DOCUMENT_NAME),
		      &parts));
	char separator = (char)cursor_u8(&parts);
	buffer_clear(name);
	for (bool is_first = true; cursor_left(&parts); is_first = false) {
		TRY(open_blob(reader, metadata_read_unsigned(&parts), &part));
		if (separator && !is_first)
			buffer_append_char(name, separator);
		buffer_append(name, cursor_rest(&part));
		if (cursor_failed(&part) || buffer_size(name) > LIMIT_SOURCE_PATH_BYTES)
			cursor_fail(&parts);
	}
	if (cursor_failed(&parts))
		return error_create(ERROR_DAMAGED,
				    "the portable PDB's name of document %" PRIu32 " is damaged",
				    document);
	return buffer_check(name);
}

static struct symfold_error *find_file(struct reader *reader, uint32_t document, uint32_t *out)
{
	uint32_t *known_plus_one = &reader->file_plus_one.items[document - 1];
	if (!*known_plus_one) {
		TRY(read_document_name(reader, document));
		TRY(index_builder_string(reader->job->builder, buffer_bytes(&reader->name), out));
		TRY(documents_add(&reader->documents, document, buffer_bytes(&reader->name),
				  reader->job->builder));
		*known_plus_one = *out + 1;
	}
	*out = *known_plus_one - 1;
	return NULL;
}

static struct symfold_error *add_lines(struct reader *reader, uint32_t token)
{
	struct index_builder *builder = reader->job->builder;
	const sequence_points *points = &reader->points;
	uint32_t file;
	for (size_t i = 0; i < points->count; i++) {
		const struct sequence_point *point = &points->items[i];
		uint32_t end = i + 1 < points->count ? point[1].il_offset : IL_NO_STATEMENT;
		TRY(find_file(reader, point->document, &file));
		TRY(index_builder_add_line(builder, il_address(token, point->il_offset),
					   il_address(token, end), file, point->line));
	}
	// Code of no statement still belongs to the method's file. The rows above win over this.
	TRY(find_file(reader, points->items[0].document, &file));
	return index_builder_add_line(builder, il_address(token, 0), il_address(token + 1, 0), file,
				      0);
}

static struct symfold_error *add_method(struct reader *reader, uint32_t row)
{
	struct index_builder *builder = reader->job->builder;
	uint32_t token = IL_METHOD_TOKENS | row;
	uint64_t start = il_address(token, 0), end = il_address(token + 1, 0);
	if (!index_builder_wants(builder, start, end))
		return NULL;
	struct cursor blob;
	TRY(open_blob(reader,
		      metadata_cell(&reader->metadata, TABLE_METHOD_DEBUG_INFORMATION, row,
				    METHOD_SEQUENCE_POINTS),
		      &blob));
	TRY(sequence_points_read(&reader->metadata, row, blob, &reader->points));
	if (!reader->points.count)
		return NULL;
	TRY(add_lines(reader, token));

	// Lines count only within a function, so those of a method that failed above are never
	// seen.
	char name[sizeof("0x06000001")];
	snprintf(name, sizeof(name), "0x%08" PRIx32, token);
	struct index_scope function = {.parent = NO_ID};
	uint32_t scope;
	TRY(index_builder_string(builder, bytes_of_string(name), &function.name));
	TRY(index_builder_scope(builder, function, &scope));
	return index_builder_add_range(builder, scope, start, end);
}

struct symfold_error *portable_pdb_index(struct index_job *job)
{
	struct bytes file = job->files[FILE_DEBUG].content;
	SCOPED_VALUE(reader_deinit)
	struct reader reader = {.job = job,
				.bytes_left = (uint64_t)file.size * LIMIT_PORTABLE_PDB_REREADS};
	TRY(metadata_open(file, &reader.metadata));
	TRY(metadata_read_tables(&reader.metadata));
	TRY(documents_init(&reader.documents, &reader.metadata));
	const uint32_t *row_counts = reader.metadata.row_counts;
	TRY(vector_resize(&reader.file_plus_one, row_counts[TABLE_DOCUMENT]));
	for (uint32_t row = 1; row <= row_counts[TABLE_METHOD_DEBUG_INFORMATION]; row++) {
		struct symfold_error *err = add_method(&reader, row);
		TRY(error_is(err, ERROR_DAMAGED) ? index_job_tolerate(job, err) : err);
	}
	return NULL;
}

struct symfold_error *portable_pdb_find_source_text(struct bytes content, bool *found)
{
	struct metadata metadata;
	SCOPED_VALUE(documents_deinit) struct documents documents = {0};
	TRY(metadata_open(content, &metadata));
	TRY(metadata_read_tables(&metadata));
	TRY(documents_init(&documents, &metadata));
	*found |= documents.embedded_blobs.entries.count > 0;
	return NULL;
}

struct symfold_error *portable_pdb_unpack(struct bytes embedded, struct buffer *out)
{
	struct cursor cursor = cursor_over(embedded);
	bool is_sound = bytes_is(cursor_bytes(&cursor, 4), EMBEDDED_MAGIC);
	uint32_t size = cursor_le32(&cursor);
	struct bytes packed = cursor_rest(&cursor);
	if (is_sound && size > LIMIT_EMBEDDED_PDB_BYTES)
		return error_create(ERROR_LIMIT, "its embedded PDB is larger than %" PRIu32 " MiB",
				    LIMIT_EMBEDDED_PDB_BYTES >> 20);
	if (is_sound) {
		SCOPED(error_destroy)
		struct symfold_error *err = documents_inflate(packed, size, out);
		if (error_is_fatal(err))
			return TAKE(err);
		is_sound = !err;
	}
	return is_sound ? NULL : error_create(ERROR_DAMAGED, "its embedded PDB is damaged");
}
