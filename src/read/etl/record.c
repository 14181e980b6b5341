#include "read/etl/record.h"

enum layout { NO_LAYOUT, SYSTEM, COMPACT, PERFINFO, CLASSIC, INSTANCE, MODERN, MESSAGE };

static const uint8_t header_bytes[] = {
	[SYSTEM] = 32,	 [COMPACT] = 24, [PERFINFO] = 16, [CLASSIC] = 48,
	[INSTANCE] = 48, [MODERN] = 80,	 [MESSAGE] = 8};

// By byte 2 of a header.
static const struct header_kind {
	uint8_t layout, pointer_size;
} header_kinds[] = {
	[0x01] = {SYSTEM, 4},  [0x02] = {SYSTEM, 8},   [0x03] = {COMPACT, 4},
	[0x04] = {COMPACT, 8}, [0x10] = {PERFINFO, 4}, [0x11] = {PERFINFO, 8},
	[0x0a] = {CLASSIC, 4}, [0x14] = {CLASSIC, 8},  [0x12] = {MODERN, 4},
	[0x13] = {MODERN, 8},  [0x0b] = {INSTANCE, 4}, [0x15] = {INSTANCE, 8},
};

// GUIDs, in the groups that they are printed in.
static const struct {
	uint32_t first;
	uint16_t second, third;
	uint64_t rest;
	enum etl_source source;
} known_providers[] = {
	{0xe13c0d23, 0xccbc, 0x4e12, 0x931bd9cc2eee27e4, ETL_CLR},
	{0xa669021c, 0xc450, 0x4609, 0xa0355af59af4df18, ETL_CLR_RUNDOWN},
	{0xb3e675d7, 0x2554, 0x4f18, 0x830b2762732560de, ETL_IMAGE_ID},
	{0x9b79ee91, 0xb5fd, 0x41c0, 0xa2434248e266e9d0, ETL_SYSTEM_PATHS},
	{0xbbccf6c1, 0x6cd1, 0x48c4, 0x80ff839482e37671, ETL_METADATA},
	{0xed54dff8, 0xc409, 0x4cf6, 0xbf8305e1e61a09c4, ETL_WINSAT},
	{0x68fdd900, 0x4a3e, 0x11d1, 0x84f40000f80464e3, ETL_TRACE},
	{0x3d6fa8d4, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c, ETL_DISK},
	{0x3d6fa8d3, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c, ETL_MEMORY},
	{0x3d6fa8d0, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c, ETL_PROCESS},
	{0x90cbdc39, 0x4a3e, 0x11d1, 0x84f40000f80464e3, ETL_FILE},
	{0x3d6fa8d1, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c, ETL_THREAD},
	{0x9a280ac0, 0xc8e0, 0x11d1, 0x84e200c04fb998a2, ETL_TCP},
	{0xbf3a50c5, 0xa9c9, 0x4988, 0xa0052df0b7c80f80, ETL_UDP},
	{0x01853a65, 0x418f, 0x4f36, 0xaefcdc0f1d2fd235, ETL_CONFIGURATION},
	{0xce1dbfb4, 0x137e, 0x4da6, 0x87b03f59aa102cbc, ETL_PERFINFO},
	{0x2cb15d1d, 0x5fc1, 0x11d2, 0xabe100a0c911f518, ETL_IMAGE},
	{0xdef2fe46, 0x7bd6, 0x4b80, 0xbd94f57fe20d0ce3, ETL_STACK_WALK},
};

static enum etl_source source_of(const uint8_t *guid, enum etl_source otherwise)
{
	for (size_t i = 0; i < ARRAY_LENGTH(known_providers); i++) {
		if (known_providers[i].first == load_le32(guid) &&
		    known_providers[i].second == load_le16(guid + 4) &&
		    known_providers[i].third == load_le16(guid + 6) &&
		    known_providers[i].rest == __builtin_bswap64(load_le64(guid + 8)))
			return known_providers[i].source;
	}
	return otherwise;
}

static struct header_kind kind_of(const uint8_t *header)
{
	if ((header[3] & 0xd0) == 0x90)
		return (struct header_kind){MESSAGE, 8};
	if ((header[3] & 0xc0) != 0xc0 || header[2] >= ARRAY_LENGTH(header_kinds))
		return (struct header_kind){NO_LAYOUT, 0};
	return header_kinds[header[2]];
}

bool etl_record_ticks(struct bytes start, int64_t *out)
{
	enum layout layout = start.size >= 8 ? kind_of(start.data).layout : NO_LAYOUT;
	size_t offset = layout == PERFINFO ? 8 : 16;
	if (layout == MESSAGE)
		return true;
	if (layout == NO_LAYOUT || start.size < offset + 8)
		return false;
	*out = (int64_t)load_le64(start.data + offset);
	return true;
}

// Moves `cursor` past one extended item, and tells whether another follows.
static bool read_item(struct cursor *cursor, unsigned *type, struct bytes *data)
{
	uint16_t size = cursor_le16(cursor);
	*type = cursor_le16(cursor);
	bool more = cursor_le16(cursor) & 1;
	uint16_t data_size = cursor_le16(cursor);
	if (size < 8)
		cursor_fail(cursor);
	*data = bytes_head(cursor_bytes(cursor, size - 8U), data_size);
	return more && !cursor_failed(cursor);
}

bool etl_record_item(const struct etl_record *record, unsigned type, struct bytes *out)
{
	struct cursor cursor = cursor_over(record->items);
	while (cursor_left(&cursor)) {
		unsigned found;
		read_item(&cursor, &found, out);
		if (found == type)
			return true;
	}
	return false;
}

static bool split_items(struct etl_record *record)
{
	struct cursor cursor = cursor_over(record->payload);
	unsigned type;
	struct bytes data;
	while (read_item(&cursor, &type, &data))
		continue;
	record->items = bytes_head(record->payload, cursor.offset);
	record->payload = cursor_rest(&cursor);
	return !cursor_failed(&cursor);
}

static bool parse_provider(const uint8_t *header, enum layout layout, struct etl_record *out)
{
	out->provider = header + 24;
	if (layout == INSTANCE) {
		out->version = load_le16(header + 6);
		out->code = ETL_CODE(ETL_OTHER_CLASSIC, header[4]);
		return true;
	}
	if (layout == CLASSIC) {
		enum etl_source source = source_of(out->provider, ETL_OTHER_CLASSIC);
		out->version = load_le16(header + 6);
		out->code = ETL_CODE(source < ETL_CLR ? source : ETL_OTHER_CLASSIC, header[4]);
		return true;
	}
	enum etl_source source = source_of(out->provider, ETL_OTHER_PROVIDER);
	out->version = header[42];
	out->code = ETL_CODE(source, source < ETL_CLR ? header[45] : load_le16(header + 40));
	return !(header[4] & 1) || split_items(out);
}

size_t etl_record_parse(struct bytes data, struct etl_record *out)
{
	if (UNLIKELY(data.size < 8))
		return 0;
	const uint8_t *header = data.data;
	struct header_kind kind = kind_of(header);
	bool from_kernel = kind.layout <= PERFINFO;
	size_t size = load_le16(from_kernel ? header + 4 : header);
	size_t skipped = header_bytes[kind.layout];
	// A PEBS value and counter readings may precede the payload.
	if (from_kernel)
		skipped += (size_t)8 * ((header[1] >> 7) + (header[1] & 7));
	if (UNLIKELY(kind.layout == NO_LAYOUT || size < skipped || size > data.size))
		return 0;

	out->pointer_size = kind.pointer_size;
	out->payload = bytes_of(header + skipped, size - skipped);
	out->items = bytes_of(NULL, 0);
	out->provider = NULL;
	out->pid = out->tid = NO_ID;
	if (kind.layout == PERFINFO) {
		out->ticks = (int64_t)load_le64(header + 8);
	} else if (kind.layout != MESSAGE) {
		out->tid = load_le32(header + 8);
		out->pid = load_le32(header + 12);
		out->ticks = (int64_t)load_le64(header + 16);
	}
	if (from_kernel) {
		out->version = header[0];
		out->code = ETL_CODE(header[7], header[6]);
	} else if (kind.layout == MESSAGE) {
		out->version = 0;
		out->code = ETL_CODE(ETL_MESSAGE, 0);
	} else if (!parse_provider(header, kind.layout, out)) {
		return 0;
	}
	// The kernel logs image loads in its process group.
	if (out->code == ETL_CODE(ETL_PROCESS, 10))
		out->code = ETL_IMAGE_LOAD;
	return (size + 7) & ~(size_t)7;
}
