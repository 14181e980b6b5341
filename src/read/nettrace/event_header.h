// The header of an event in a block, in each of its encodings.
#ifndef SYMFOLD_READ_NETTRACE_EVENT_HEADER_H
#define SYMFOLD_READ_NETTRACE_EVENT_HEADER_H

#include "base/cursor.h"

struct event_header {
	uint32_t metadata_id, sequence, cpu, stack_id, payload_size;
	// Ids before version 6, and then indexes into the thread table.
	uint64_t thread, capture_thread;
	uint64_t ticks;
	bool sorted; // no later event is older
	struct bytes payload;
	struct bytes inline_stack; // version 3
};

// These fail the cursor if the event is cut or does not fit its own size.
void event_header_read_version_3(struct cursor *cursor, struct event_header *out);
void event_header_read_plain(struct cursor *cursor, unsigned version, struct event_header *out);

// Most of a header's varints are one byte long.
static inline uint64_t event_header_varint(struct cursor *cursor)
{
	if (cursor_left(cursor) && cursor->data[cursor->offset] < 0x80)
		return cursor->data[cursor->offset++];
	return cursor_uleb128(cursor);
}

// Updates the previous header, which is all zero at the start of a block. It is
// inline because it runs for every event of a trace.
static inline void event_header_read_compressed(struct cursor *cursor, unsigned version,
						struct event_header *header)
{
	enum {
		HAS_METADATA_ID = 1 << 0,
		HAS_CAPTURE = 1 << 1,
		HAS_THREAD = 1 << 2,
		HAS_STACK_ID = 1 << 3,
		HAS_ACTIVITY = 1 << 4, // in version 6, a list of labels
		HAS_RELATED_ACTIVITY = 1 << 5,
		IS_SORTED = 1 << 6,
		HAS_PAYLOAD_SIZE = 1 << 7,
	};
	uint8_t flags = cursor_u8(cursor);
	if (flags & HAS_METADATA_ID)
		header->metadata_id = (uint32_t)event_header_varint(cursor);
	if (flags & HAS_CAPTURE) {
		header->sequence += (uint32_t)cursor_uleb128(cursor);
		header->capture_thread = cursor_uleb128(cursor);
		header->cpu = (uint32_t)cursor_uleb128(cursor);
	}
	header->sequence++;
	if (flags & HAS_THREAD)
		header->thread = event_header_varint(cursor);
	if (flags & HAS_STACK_ID)
		header->stack_id = (uint32_t)event_header_varint(cursor);
	header->ticks += event_header_varint(cursor);
	if (flags & HAS_ACTIVITY) {
		if (version >= 6)
			cursor_uleb128(cursor);
		else
			cursor_skip(cursor, 16);
	}
	if ((flags & HAS_RELATED_ACTIVITY) && version < 6)
		cursor_skip(cursor, 16);
	header->sorted = flags & IS_SORTED;
	if (flags & HAS_PAYLOAD_SIZE)
		header->payload_size = (uint32_t)event_header_varint(cursor);
	header->payload = cursor_bytes(cursor, header->payload_size);
}

#endif
