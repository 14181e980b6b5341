// The batches of types, roots, objects and edges that describe a heap.
#include "read/clr/decoder.h"

enum { STATIC_IS_THREAD_LOCAL = 1 };
enum { KIND_STACK, KIND_FINALIZER, KIND_HANDLE };
enum { ROOT_IS_PINNED = 1, ROOT_IS_WEAK = 2, ROOT_IS_COUNTED = 8 };

// Gives the number of entries. A false one ends at the payload's end.
static uint32_t read_batch_header(struct cursor *cursor, uint32_t *batch_out)
{
	*batch_out = cursor_le32(cursor);
	uint32_t count = cursor_le32(cursor);
	cursor_skip(cursor, 2); // runtime instance
	return count;
}

static struct symfold_error *emit_entry(struct clr_decoder *decoder, const struct cursor *cursor,
					struct event *event, const struct heap_event *entry)
{
	event->kind = EVENT_HEAP;
	event->heap = *entry;
	return cursor_failed(cursor) ? NULL : event_emit(decoder->sink, event);
}

struct symfold_error *clr_decode_types(struct clr_decoder *decoder, const struct clr_record *record,
				       struct cursor *cursor, struct event *event)
{
	uint32_t count = cursor_le32(cursor);
	cursor_skip(cursor, 2); // runtime instance
	for (; count && !cursor_failed(cursor); count--) {
		struct heap_event type = {.part = HEAP_TYPE};
		type.type = cursor_le64(cursor);
		cursor_skip(cursor, 17); // module id, token, flags, element type
		TRY(clr_decoder_text(decoder, cursor_utf16_string(cursor), &type.name));
		uint32_t argument_count = cursor_le32(cursor);
		cursor_array(cursor, argument_count, 8);
		TRY(emit_entry(decoder, cursor, event, &type));
	}
	return NULL;
}

static enum heap_root classify_root(uint8_t kind, uint32_t flags)
{
	if (kind == KIND_STACK)
		return ROOT_LOCAL;
	if (flags & ROOT_IS_COUNTED)
		return ROOT_COUNTED_HANDLE;
	if (kind == KIND_FINALIZER)
		return ROOT_FINALIZER;
	if (kind == KIND_HANDLE)
		return flags & ROOT_IS_PINNED ? ROOT_PINNING_HANDLE : ROOT_STRONG_HANDLE;
	return ROOT_OTHER;
}

struct symfold_error *clr_decode_roots(struct clr_decoder *decoder, const struct clr_record *record,
				       struct cursor *cursor, struct event *event)
{
	struct heap_event root = {.part = HEAP_ROOT};
	for (uint32_t left = read_batch_header(cursor, &root.batch); left && !cursor_failed(cursor);
	     left--) {
		root.address = cursor_pointer(cursor, record->pointer_size);
		uint8_t kind = cursor_u8(cursor);
		uint32_t flags = cursor_le32(cursor);
		cursor_skip(cursor, record->pointer_size); // root id
		root.root = classify_root(kind, flags);
		if (!(flags & ROOT_IS_WEAK))
			TRY(emit_entry(decoder, cursor, event, &root));
	}
	return NULL;
}

struct symfold_error *clr_decode_static_roots(struct clr_decoder *decoder,
					      const struct clr_record *record,
					      struct cursor *cursor, struct event *event)
{
	uint32_t count = cursor_le32(cursor);
	cursor_skip(cursor, 10); // domain, runtime instance
	for (; count && !cursor_failed(cursor); count--) {
		struct heap_event root = {.part = HEAP_ROOT};
		cursor_skip(cursor, 8); // root id
		root.address = cursor_le64(cursor);
		cursor_skip(cursor, 8); // type id
		root.root = cursor_le32(cursor) & STATIC_IS_THREAD_LOCAL ? ROOT_THREAD_STATIC
									 : ROOT_STATIC;
		TRY(clr_decoder_text(decoder, cursor_utf16_string(cursor), &root.name));
		TRY(emit_entry(decoder, cursor, event, &root));
	}
	return NULL;
}

struct symfold_error *clr_decode_dependent_handles(struct clr_decoder *decoder,
						   const struct clr_record *record,
						   struct cursor *cursor, struct event *event)
{
	struct heap_event handle = {.part = HEAP_DEPENDENT};
	for (uint32_t left = read_batch_header(cursor, &handle.batch);
	     left && !cursor_failed(cursor); left--) {
		handle.address = cursor_pointer(cursor, record->pointer_size);
		handle.target = cursor_pointer(cursor, record->pointer_size);
		cursor_skip(cursor, record->pointer_size); // root id
		TRY(emit_entry(decoder, cursor, event, &handle));
	}
	return NULL;
}

struct symfold_error *clr_decode_objects(struct clr_decoder *decoder,
					 const struct clr_record *record, struct cursor *cursor,
					 struct event *event)
{
	struct heap_event object = {.part = HEAP_OBJECT, .opens_batch = true};
	for (uint32_t left = read_batch_header(cursor, &object.batch);
	     left && !cursor_failed(cursor); left--) {
		object.address = cursor_pointer(cursor, record->pointer_size);
		object.size = cursor_le64(cursor);
		object.type = cursor_le64(cursor);
		object.edge_count = cursor_le64(cursor);
		TRY(emit_entry(decoder, cursor, event, &object));
		object.opens_batch = false;
	}
	return NULL;
}

struct symfold_error *clr_decode_edges(struct clr_decoder *decoder, const struct clr_record *record,
				       struct cursor *cursor, struct event *event)
{
	struct heap_event edge = {.part = HEAP_EDGE, .opens_batch = true};
	for (uint32_t left = read_batch_header(cursor, &edge.batch); left && !cursor_failed(cursor);
	     left--) {
		edge.target = cursor_pointer(cursor, record->pointer_size);
		cursor_skip(cursor, 4); // field
		TRY(emit_entry(decoder, cursor, event, &edge));
		edge.opens_batch = false;
	}
	return NULL;
}
