#include "symbols/pdb/source_files.h"

#include "base/limits.h"
#include "cache/name.h"

#define EMBEDDED_FILE_PREFIX "/src/files/"

// CV_SourceChksum_t in cvinfo.h.
static const enum checksum_kind checksum_kinds[] = {CHECKSUM_NONE, CHECKSUM_MD5, CHECKSUM_SHA1,
						    CHECKSUM_SHA256};

// The stream of an embedded file is named after its path, in lower case and with backslashes.
static struct symfold_error *hash_path(struct bytes path, uint64_t *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer lower = {0};
	name_append_lower(&lower, path);
	TRY(buffer_check(&lower));
	for (size_t i = 0; i < buffer_size(&lower); i++) {
		if (lower.text.items[i] == '/')
			lower.text.items[i] = '\\';
	}
	*out = hash_bytes(buffer_bytes(&lower), 0);
	return NULL;
}

// A stream that is too large or damaged is empty: it costs source text, and no name.
static struct symfold_error *read_stream(struct pdb_reader *reader, uint32_t stream,
					 uint32_t most_bytes, struct arena *copies,
					 struct bytes *out)
{
	uint32_t size = msf_stream_size(&reader->msf, stream);
	*out = (struct bytes){0};
	if (!size || size > most_bytes)
		return NULL;
	TRY(pdb_spend(reader, size));
	return msf_read_stream(&reader->msf, stream, copies, out);
}

static bool is_of_source_file(struct bytes name)
{
	// Linkers store the debugger's settings in the same way, and rustc has them do so for every
	// program.
	return bytes_starts_with(name, EMBEDDED_FILE_PREFIX) && !bytes_ends_with(name, ".natvis") &&
	       !bytes_ends_with(name, ".natstepfilter") && !bytes_ends_with(name, ".natjmc");
}

// For managed code each file has a stream, with or without its text. It holds four GUIDs, the sizes
// of the checksum and of the text, and then those two.
static bool is_checksum_alone(struct bytes stream)
{
	enum { SIZES_AT = 4 * GUID_BYTES, CHECKSUM_MOST_BYTES = 64 };
	struct cursor cursor = cursor_over(bytes_skip(stream, SIZES_AT));
	uint32_t checksum_size = cursor_le32(&cursor);
	uint32_t text_size = cursor_le32(&cursor);
	return !cursor_failed(&cursor) && !text_size && checksum_size <= CHECKSUM_MOST_BYTES &&
	       cursor_left(&cursor) == checksum_size;
}

struct symfold_error *source_files_find_text(const struct msf *msf, struct bytes name,
					     uint32_t stream, bool *found)
{
	if (*found || !is_of_source_file(name))
		return NULL;
	SCOPED_VALUE(arena_deinit) struct arena copies = {0};
	struct bytes content;
	TRY(msf_read_stream(msf, stream, &copies, &content));
	*found = !is_checksum_alone(content);
	return NULL;
}

struct symfold_error *source_files_see_stream(struct pdb_reader *reader, struct bytes name,
					      uint32_t stream)
{
	if (is_of_source_file(name)) {
		uint64_t hash;
		TRY(pdb_spend(reader, name.size));
		TRY(hash_path(bytes_skip(name, strlen(EMBEDDED_FILE_PREFIX)), &hash));
		return map_set(&reader->embedded_files, hash, stream);
	}
	// Microsoft's linker writes `sourcelink$1`, `sourcelink$2` and so on.
	bool is_link = bytes_is(name, "sourcelink") || bytes_starts_with(name, "sourcelink$");
	if (!is_link && !bytes_is(name, "srcsrv"))
		return NULL;
	struct bytes content;
	TRY(read_stream(reader, stream, LIMIT_SOURCE_URL_STREAM_BYTES, &reader->arena, &content));
	return is_link ? source_link_parse(&reader->source_link, content)
		       : srcsrv_parse(&reader->srcsrv, content);
}

struct symfold_error *source_files_add(struct pdb_reader *reader,
				       const struct subsections *subsections, uint32_t file)
{
	struct cursor entry = cursor_over(bytes_skip(subsections->checksums, file));
	uint32_t name = cursor_le32(&entry);
	uint8_t size = cursor_u8(&entry);
	uint8_t kind = cursor_u8(&entry);
	struct source_record record = {.checksum = cursor_bytes(&entry, size)};
	uint64_t *is_described;
	TRY(map_slot(&reader->described_files, hash_bytes(record.checksum, name), &is_described));
	if (*is_described || cursor_failed(&entry))
		return NULL;
	*is_described = true;
	record.path = pdb_string(reader, name);
	if (kind < ARRAY_LENGTH(checksum_kinds))
		record.checksum_kind = checksum_kinds[kind];

	SCOPED_VALUE(arena_deinit) struct arena copies = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer url = {0};
	uint64_t hash;
	TRY(hash_path(record.path, &hash));
	TRY(read_stream(reader, map_find_id(&reader->embedded_files, hash), LIMIT_SOURCE_BYTES,
			&copies, &record.text));
	source_link_append_url(&reader->source_link, record.path, &url);
	if (!buffer_size(&url))
		srcsrv_find_url(&reader->srcsrv, record.path, &url);
	TRY(buffer_check(&url));
	record.url = buffer_bytes(&url);
	return index_builder_add_source(reader->builder, &record);
}
