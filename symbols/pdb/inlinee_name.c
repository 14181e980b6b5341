#include "symbols/pdb/inlinee_name.h"

#include "base/limits.h"

enum {
	LF_CLASS = 0x1504,
	LF_STRUCTURE = 0x1505,
	LF_UNION = 0x1506,
	LF_ENUM = 0x1507,
	LF_INTERFACE = 0x1519,
	LF_FUNC_ID = 0x1601,
	LF_MFUNC_ID = 0x1602,
	LF_SUBSTR_LIST = 0x1604,
	LF_STRING_ID = 0x1605,
	LF_CLASS2 = 0x1608,
	LF_STRUCTURE2 = 0x1609,
	LF_UNION2 = 0x160a,
	LF_INTERFACE2 = 0x160b,
	LF_NUMERIC = 0x8000,

	STREAM_HEADER_BYTES = 56,
	HINT_BYTES = 8,
	RECORDS_PER_HINT = 64,
};

// The name being built, and the memory of the records read for it.
struct naming {
	struct pdb_reader *reader;
	struct buffer name;
	struct arena copies;
};

static void naming_deinit(struct naming *naming)
{
	buffer_deinit(&naming->name);
	arena_deinit(&naming->copies);
}

static struct symfold_error *hint_by_walking(struct naming *naming, uint32_t number,
					     struct record_stream *stream, uint32_t index)
{
	struct bytes all;
	TRY(msf_read_stream(&naming->reader->msf, number, &naming->copies, &all));
	struct cursor records = cursor_over(bytes_skip(all, stream->header_size));
	struct pdb_record record;
	for (uint32_t count = 0; cursor_left(&records); count++) {
		if (count % RECORDS_PER_HINT == 0)
			TRY(vector_push(
				&stream->hints,
				(struct record_hint){index + count, (uint32_t)records.offset}));
		pdb_next_record(&records, &record);
	}
	return NULL;
}

// The linker leaves a hint for about every 8 KiB, in the stream of hashes.
static struct symfold_error *open_stream(struct naming *naming, uint32_t number,
					 struct record_stream *stream)
{
	const struct msf *msf = &naming->reader->msf;
	stream->opened = true;
	if (msf_stream_size(msf, number) < STREAM_HEADER_BYTES)
		return NULL;
	struct bytes header, hints;
	TRY(msf_read(msf, number, 0, STREAM_HEADER_BYTES, &naming->copies, &header));
	stream->header_size = load_le32(header.data + 4);
	uint32_t first_index = load_le32(header.data + 8);
	uint32_t hash_stream = load_le16(header.data + 20);
	uint32_t hints_offset = load_le32(header.data + 40);
	uint32_t hints_size = load_le32(header.data + 44);
	if (hints_size < HINT_BYTES || !msf_stream_size(msf, hash_stream))
		return hint_by_walking(naming, number, stream, first_index);

	TRY(msf_read(msf, hash_stream, hints_offset, hints_size, &naming->copies, &hints));
	for (size_t at = 0; at + HINT_BYTES <= hints.size; at += HINT_BYTES)
		TRY(vector_push(&stream->hints,
				(struct record_hint){load_le32(hints.data + at),
						     load_le32(hints.data + at + 4)}));
	return NULL;
}

// The kind is 0 if there is no such record.
static struct symfold_error *find_record(struct naming *naming, uint32_t number, uint32_t index,
					 struct pdb_record *out)
{
	struct pdb_reader *reader = naming->reader;
	struct record_stream *stream = number == PDB_ID_STREAM ? &reader->ids : &reader->types;
	if (!stream->opened)
		TRY(open_stream(naming, number, stream));
	*out = (struct pdb_record){.body = cursor_over(BYTES_LITERAL(""))};
	size_t after = VECTOR_PARTITION(hint, &stream->hints, hint->index <= index);
	if (!after)
		return NULL;

	struct record_hint hint = stream->hints.items[after - 1];
	uint64_t offset = (uint64_t)stream->header_size + hint.offset;
	for (; offset + 2 <= msf_stream_size(&reader->msf, number); hint.index++) {
		struct bytes bytes;
		TRY(pdb_spend(reader, 1));
		TRY(msf_read(&reader->msf, number, offset, 2, &naming->copies, &bytes));
		uint32_t size = 2 + load_le16(bytes.data);
		if (hint.index == index) {
			TRY(pdb_spend(reader, size));
			TRY(msf_read(&reader->msf, number, offset, size, &naming->copies, &bytes));
			struct cursor records = cursor_over(bytes);
			pdb_next_record(&records, out);
			break;
		}
		offset += size;
	}
	return NULL;
}

static void skip_numeric(struct cursor *cursor)
{
	// From LF_CHAR to LF_UQUADWORD; the gap is floating point.
	static const uint8_t sizes[] = {1, 2, 2, 4, 4, [9] = 8, 8};
	uint16_t leaf = cursor_le16(cursor);
	if (leaf < LF_NUMERIC)
		return;
	size_t kind = leaf - LF_NUMERIC;
	cursor_skip(cursor, kind < ARRAY_LENGTH(sizes) && sizes[kind] ? sizes[kind] : UINT64_MAX);
}

static struct bytes class_name(struct pdb_record record)
{
	static const struct {
		uint16_t kind;
		uint8_t fixed_bytes, numerics; // before the name
	} layouts[] = {
		{LF_CLASS, 16, 1},	{LF_STRUCTURE, 16, 1},	{LF_INTERFACE, 16, 1},
		{LF_UNION, 8, 1},	{LF_ENUM, 12, 0},	{LF_CLASS2, 16, 2},
		{LF_STRUCTURE2, 16, 2}, {LF_INTERFACE2, 16, 2}, {LF_UNION2, 8, 2},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(layouts); i++) {
		if (layouts[i].kind != record.kind)
			continue;
		cursor_skip(&record.body, layouts[i].fixed_bytes);
		for (unsigned left = layouts[i].numerics; left; left--)
			skip_numeric(&record.body);
		return cursor_cstring(&record.body);
	}
	return BYTES_LITERAL("");
}

// A long string is a list of other strings, and then its own text.
static struct symfold_error *append_string(struct naming *naming, uint32_t id, bool is_part)
{
	struct pdb_record string, list;
	TRY(find_record(naming, PDB_ID_STREAM, id, &string));
	if (string.kind != LF_STRING_ID)
		return NULL;
	uint32_t list_id = cursor_le32(&string.body);
	if (list_id && !is_part) {
		TRY(find_record(naming, PDB_ID_STREAM, list_id, &list));
		uint32_t count = list.kind == LF_SUBSTR_LIST ? cursor_le32(&list.body) : 0;
		for (; count && cursor_left(&list.body) &&
		       buffer_size(&naming->name) < LIMIT_NAME_BYTES;
		     count--)
			TRY(append_string(naming, cursor_le32(&list.body), true));
	}
	buffer_append(&naming->name, cursor_cstring(&string.body));
	return NULL;
}

static struct bytes without_scopes(struct bytes name)
{
	int depth = 0;
	for (size_t at = name.size; at; at--) {
		depth += (name.data[at - 1] == '>') - (name.data[at - 1] == '<');
		if (!depth && name.data[at - 1] == ':')
			return bytes_skip(name, at);
	}
	return name;
}

static struct symfold_error *build_name(struct naming *naming, uint32_t id)
{
	struct pdb_record function, type;
	TRY(find_record(naming, PDB_ID_STREAM, id, &function));
	uint32_t scope = cursor_le32(&function.body);
	cursor_skip(&function.body, 4); // its type
	struct bytes name = cursor_cstring(&function.body);
	struct bytes class = {0};
	if (function.kind == LF_FUNC_ID) {
		TRY(append_string(naming, scope, false));
	} else if (function.kind == LF_MFUNC_ID) {
		TRY(find_record(naming, PDB_TYPE_STREAM, scope, &type));
		class = class_name(type);
		buffer_append(&naming->name, class);
	} else {
		return NULL;
	}
	if (buffer_size(&naming->name))
		buffer_append_string(&naming->name, "::");
	// Spelt as a procedure's name is, so that the inlined copies add up with it.
	if (class.size && (bytes_is(name, "{ctor}") || bytes_is(name, "{dtor}"))) {
		buffer_append_string(&naming->name, bytes_is(name, "{dtor}") ? "~" : "");
		name = without_scopes(class);
	}
	buffer_append(&naming->name, name);
	return buffer_check(&naming->name);
}

struct symfold_error *inlinee_name(struct pdb_reader *reader, uint32_t id, struct bytes *out)
{
	uint32_t name = map_find_id(&reader->inlinee_names, id);
	if (name == NO_ID) {
		SCOPED_VALUE(naming_deinit) struct naming naming = {.reader = reader};
		if (id != NO_ID)
			TRY(build_name(&naming, id));
		TRY(string_pool_intern(&reader->names, buffer_bytes(&naming.name), &name));
		TRY(map_set(&reader->inlinee_names, id, name));
	}
	*out = string_pool_bytes(&reader->names, name);
	return NULL;
}
