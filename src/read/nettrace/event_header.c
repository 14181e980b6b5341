#include "read/nettrace/event_header.h"

enum { ACTIVITY_IDS_BYTES = 32, LABEL_LIST_ID_BYTES = 4 };

void event_header_read_version_3(struct cursor *cursor, struct event_header *out)
{
	struct cursor event = cursor_over(cursor_bytes(cursor, cursor_le32(cursor)));
	out->metadata_id = cursor_le32(&event);
	out->thread = cursor_le32(&event);
	out->cpu = NO_ID;
	out->ticks = cursor_le64(&event);
	cursor_skip(&event, ACTIVITY_IDS_BYTES);
	out->payload = cursor_bytes(&event, cursor_le32(&event));
	out->inline_stack = cursor_bytes(&event, cursor_le32(&event));
	if (cursor_failed(&event))
		cursor_fail(cursor);
}

void event_header_read_plain(struct cursor *cursor, unsigned version, struct event_header *out)
{
	struct cursor event = cursor_over(cursor_bytes(cursor, cursor_le32(cursor)));
	// The specification and TraceEvent disagree on the top bit, which says whether
	// the event is sorted. Sequence points are enough without it.
	out->metadata_id = cursor_le32(&event) & INT32_MAX;
	out->sequence = cursor_le32(&event);
	out->thread = cursor_le64(&event);
	out->capture_thread = cursor_le64(&event);
	out->cpu = cursor_le32(&event);
	out->stack_id = cursor_le32(&event);
	out->ticks = cursor_le64(&event);
	cursor_skip(&event, version >= 6 ? LABEL_LIST_ID_BYTES : ACTIVITY_IDS_BYTES);
	out->payload = cursor_bytes(&event, cursor_le32(&event));
	if (version < 6)
		cursor_align(cursor, 4);
	if (cursor_failed(&event))
		cursor_fail(cursor);
}
