#include "symbols/indexer/request.h"

#include "base/cursor.h"

// Raised whenever the encoding changes.
enum { REQUEST_VERSION = 5 };
enum {
	FLAG_PARTIAL = 1,
	FLAG_UNWIND_RULES = 2,
	FLAG_SKIP_DWARF = 4,
	FLAG_DETAILS = 8,
	FLAG_BLOCKS = 16,
	FLAG_FIND_SOURCE_TEXT = 32,
};

static void append_number(struct buffer *out, uint64_t value)
{
	value = htole64(value);
	buffer_append(out, bytes_of(&value, sizeof(value)));
}

static void append_text(struct buffer *out, const char *text)
{
	buffer_append(out, bytes_of_string(text));
	buffer_append_char(out, 0);
}

static void append_identity(struct buffer *out, const struct identity *id)
{
	append_number(out, id->kind);
	append_number(out, id->size);
	buffer_append(out, bytes_of(id->bytes, sizeof(id->bytes)));
	append_number(out, id->age);
	append_number(out, id->timestamp);
	append_number(out, id->image_size);
	append_text(out, id->name);
}

void indexer_request_encode(const struct indexer_request *request, struct buffer *out)
{
	append_number(out, REQUEST_VERSION);
	append_number(out, (request->wanted.items ? FLAG_PARTIAL : 0) |
				   (request->unwind_rules ? FLAG_UNWIND_RULES : 0) |
				   (request->wanted.are_blocks ? FLAG_BLOCKS : 0) |
				   (request->details ? FLAG_DETAILS : 0) |
				   (request->find_source_text ? FLAG_FIND_SOURCE_TEXT : 0) |
				   (request->skip_dwarf ? FLAG_SKIP_DWARF : 0));
	append_number(out, request->jobs);
	append_text(out, request->format->name);
	for (size_t role = 0; role < FILE_ROLE_COUNT; role++) {
		append_number(out, (uint64_t)request->files[role].fd);
		append_text(out, request->files[role].path);
		append_identity(out, &request->files[role].id);
	}
	append_identity(out, &request->id);
	append_text(out, request->source);
	append_number(out, request->sysroot_count);
	for (size_t i = 0; i < request->sysroot_count; i++)
		append_text(out, request->sysroots[i]);
	append_number(out, request->wanted.count);
	for (size_t i = 0; i < request->wanted.count; i++)
		append_number(out, request->wanted.items[i]);
}

static const char *read_text(struct cursor *cursor)
{
	return (const char *)cursor_cstring(cursor).data;
}

static void read_identity(struct cursor *cursor, struct identity *out)
{
	out->kind = cursor_le64(cursor);
	uint64_t size = cursor_le64(cursor);
	out->size = MIN_OF(size, sizeof(out->bytes));
	cursor_copy(cursor, out->bytes, sizeof(out->bytes));
	out->age = cursor_le64(cursor);
	out->timestamp = cursor_le64(cursor);
	out->image_size = cursor_le64(cursor);
	out->name = read_text(cursor);
}

static struct symfold_error *read_sysroots(struct cursor *cursor, struct arena *arena,
					   struct indexer_request *out)
{
	uint64_t count = cursor_le64(cursor);
	if (count > cursor_left(cursor))
		return cursor_error(cursor, "the request");
	const char **sysroots = arena_allocate(arena, (count + 1) * sizeof(*sysroots));
	if (!sysroots)
		return error_no_memory();
	for (size_t i = 0; i < count; i++)
		sysroots[i] = read_text(cursor);
	out->sysroots = sysroots;
	out->sysroot_count = count;
	return NULL;
}

struct symfold_error *indexer_request_decode(struct bytes data, struct arena *arena,
					     struct indexer_request *out)
{
	struct cursor cursor = cursor_over(data);
	if (cursor_le64(&cursor) != REQUEST_VERSION)
		return error_create(ERROR_UNSUPPORTED,
				    "the request is not from this version of symfold");
	uint64_t flags = cursor_le64(&cursor);
	*out = (struct indexer_request){.unwind_rules = flags & FLAG_UNWIND_RULES,
					.details = flags & FLAG_DETAILS,
					.find_source_text = flags & FLAG_FIND_SOURCE_TEXT,
					.skip_dwarf = flags & FLAG_SKIP_DWARF};
	out->jobs = (unsigned)cursor_le64(&cursor);
	out->format = symbol_format_named(read_text(&cursor));
	for (size_t role = 0; role < FILE_ROLE_COUNT; role++) {
		out->files[role].fd = (int)(cursor_le64(&cursor) & INT_MAX);
		out->files[role].path = read_text(&cursor);
		read_identity(&cursor, &out->files[role].id);
	}
	read_identity(&cursor, &out->id);
	out->source = read_text(&cursor);
	TRY(read_sysroots(&cursor, arena, out));
	uint64_t count = cursor_le64(&cursor);
	struct bytes stored = cursor_array(&cursor, count, sizeof(uint64_t));
	if (cursor_failed(&cursor) || !out->format)
		return cursor_error(&cursor, "the request");
	if (!(flags & FLAG_PARTIAL))
		return NULL;

	uint64_t *addresses = arena_allocate(arena, stored.size + sizeof(uint64_t));
	if (!addresses)
		return error_no_memory();
	for (size_t i = 0; i < count; i++)
		addresses[i] = load_le64(stored.data + i * sizeof(uint64_t));
	out->wanted = (struct wanted_addresses){
		.items = addresses, .count = count, .are_blocks = flags & FLAG_BLOCKS};
	return NULL;
}
