#include "symbols/indexer/request.h"

#include "base/cursor.h"

enum { FLAG_PARTIAL = 1, FLAG_UNWIND_RULES = 2, FLAG_SKIP_DWARF = 4 };

static void append_number(struct buffer *out, uint64_t value)
{
	value = htole64(value);
	buffer_append(out, bytes_of(&value, sizeof(value)));
}

static void append_path(struct buffer *out, const char *path)
{
	buffer_append(out, bytes_of_string(path));
	buffer_append_char(out, 0);
}

void indexer_request_encode(const struct indexer_request *request, struct buffer *out)
{
	append_number(out, INDEX_VERSION);
	append_number(out, (request->wanted.items ? FLAG_PARTIAL : 0) |
				   (request->unwind_rules ? FLAG_UNWIND_RULES : 0) |
				   (request->skip_dwarf ? FLAG_SKIP_DWARF : 0));
	append_path(out, request->binary);
	append_path(out, request->debug_file);
	append_path(out, request->alternate);
	append_path(out, request->package);
	append_path(out, request->source);
	append_number(out, request->id.size);
	buffer_append(out, bytes_of(request->id.bytes, request->id.size));
	append_number(out, request->sysroot_count);
	for (size_t i = 0; i < request->sysroot_count; i++)
		append_path(out, request->sysroots[i]);
	append_number(out, request->wanted.count);
	for (size_t i = 0; i < request->wanted.count; i++)
		append_number(out, request->wanted.items[i]);
}

static const char *read_path(struct cursor *cursor)
{
	return (const char *)cursor_cstring(cursor).data;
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
		sysroots[i] = read_path(cursor);
	out->sysroots = sysroots;
	out->sysroot_count = count;
	return NULL;
}

struct symfold_error *indexer_request_decode(struct bytes data, struct arena *arena,
					     struct indexer_request *out)
{
	struct cursor cursor = cursor_over(data);
	if (cursor_le64(&cursor) != INDEX_VERSION)
		return error_create(ERROR_UNSUPPORTED,
				    "the request is not from this version of symfold");
	uint64_t flags = cursor_le64(&cursor);
	*out = (struct indexer_request){.unwind_rules = flags & FLAG_UNWIND_RULES,
					.skip_dwarf = flags & FLAG_SKIP_DWARF};
	out->binary = read_path(&cursor);
	out->debug_file = read_path(&cursor);
	out->alternate = read_path(&cursor);
	out->package = read_path(&cursor);
	out->source = read_path(&cursor);
	out->id = identity_of_build_id(cursor_bytes(&cursor, cursor_le64(&cursor)));
	TRY(read_sysroots(&cursor, arena, out));
	uint64_t count = cursor_le64(&cursor);
	struct bytes stored = cursor_array(&cursor, count, sizeof(uint64_t));
	if (cursor_failed(&cursor))
		return cursor_error(&cursor, "the request");
	if (!(flags & FLAG_PARTIAL))
		return NULL;

	uint64_t *addresses = arena_allocate(arena, stored.size + sizeof(uint64_t));
	if (!addresses)
		return error_no_memory();
	for (size_t i = 0; i < count; i++)
		addresses[i] = load_le64(stored.data + i * sizeof(uint64_t));
	out->wanted = (struct wanted_addresses){addresses, count};
	return NULL;
}
