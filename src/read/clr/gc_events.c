// Collections, suspensions and allocation ticks.
#include "read/clr/decoder.h"

enum {
	SUSPEND_FOR_GC = 1,
	SUSPEND_FOR_GC_PREPARATION = 6, // the second pause of a background collection
	GC_TYPE_BACKGROUND = 1,
};

static struct symfold_error *name_reason(struct clr_decoder *decoder, uint32_t reason,
					 const char **out)
{
	static const char *const names[] = {
		"AllocSmall",	     "Induced",
		"LowMemory",	     "Empty",
		"AllocLarge",	     "OutOfSpaceSOH",
		"OutOfSpaceLOH",     "InducedNotForced",
		"Internal",	     "InducedLowMemory",
		"InducedCompacting", "LowMemoryHost",
		"PMFullGC",	     "LowMemoryHostBlocking",
	};
	if (reason < ARRAY_LENGTH(names)) {
		*out = names[reason];
		return NULL;
	}
	buffer_clear(&decoder->text);
	buffer_printf(&decoder->text, "Reason%u", reason);
	TRY(buffer_check(&decoder->text));
	return trace_keep_text(decoder->trace, buffer_bytes(&decoder->text), out);
}

static struct symfold_error *emit_step(struct clr_decoder *decoder, const struct cursor *cursor,
				       struct event *event, struct gc_event gc)
{
	event->kind = EVENT_GC;
	event->gc = gc;
	return cursor_failed(cursor) ? NULL : event_emit(decoder->sink, event);
}

struct symfold_error *clr_decode_gc_triggered(struct clr_decoder *decoder,
					      const struct clr_record *record,
					      struct cursor *cursor, struct event *event)
{
	struct gc_event gc = {.step = GC_TRIGGERED};
	TRY(name_reason(decoder, cursor_le32(cursor), &gc.reason));
	return emit_step(decoder, cursor, event, gc);
}

struct symfold_error *clr_decode_gc_start(struct clr_decoder *decoder,
					  const struct clr_record *record, struct cursor *cursor,
					  struct event *event)
{
	struct gc_event gc = {.step = GC_STARTED};
	gc.number = cursor_le32(cursor);
	gc.generation = record->version ? cursor_le32(cursor) : NO_ID;
	TRY(name_reason(decoder, cursor_le32(cursor), &gc.reason));
	gc.background = record->version && cursor_le32(cursor) == GC_TYPE_BACKGROUND;
	return emit_step(decoder, cursor, event, gc);
}

struct symfold_error *clr_decode_gc_end(struct clr_decoder *decoder,
					const struct clr_record *record, struct cursor *cursor,
					struct event *event)
{
	struct gc_event gc = {.step = GC_ENDED};
	gc.number = cursor_le32(cursor);
	gc.generation = record->version ? cursor_le32(cursor) : cursor_le16(cursor);
	return emit_step(decoder, cursor, event, gc);
}

struct symfold_error *clr_decode_suspend(struct clr_decoder *decoder,
					 const struct clr_record *record, struct cursor *cursor,
					 struct event *event)
{
	uint32_t reason = record->version ? cursor_le32(cursor) : cursor_le16(cursor);
	bool for_gc = reason == SUSPEND_FOR_GC || reason == SUSPEND_FOR_GC_PREPARATION;
	return emit_step(decoder, cursor, event,
			 (struct gc_event){.step = for_gc ? GC_SUSPENDING : GC_SUSPENDING_OTHER});
}

struct symfold_error *clr_decode_resume(struct clr_decoder *decoder,
					const struct clr_record *record, struct cursor *cursor,
					struct event *event)
{
	return emit_step(decoder, cursor, event, (struct gc_event){.step = GC_RESUMED});
}

struct symfold_error *clr_decode_allocation_tick(struct clr_decoder *decoder,
						 const struct clr_record *record,
						 struct cursor *cursor, struct event *event)
{
	struct allocation_event tick = {0};
	tick.bytes = cursor_le32(cursor);
	uint32_t heap = cursor_le32(cursor);
	tick.heap = heap < ALLOCATION_OTHER ? heap : ALLOCATION_OTHER;
	if (record->version >= 2) {
		cursor_skip(cursor, 2); // runtime instance
		tick.bytes = cursor_le64(cursor);
		cursor_skip(cursor, record->pointer_size); // type id
		TRY(clr_decoder_text(decoder, cursor_utf16_string(cursor), &tick.type_name));
	}
	event->kind = EVENT_ALLOCATION;
	event->allocation = tick;
	return cursor_failed(cursor) ? NULL : event_emit(decoder->sink, event);
}
