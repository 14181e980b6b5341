#include "read/jfr/stack_pool.h"

#include "base/limits.h"
#include "read/jfr/describe.h"
#include "read/jfr/java_names.h"

// async-profiler gives native functions these descriptors, which no method has.
#define NATIVE_DESCRIPTOR "()L;"
#define KERNEL_DESCRIPTOR "(Lk;)L;"

struct jfr_found_stack {
	uint64_t key;
	uint32_t event_type, stack;
};

// A method, a line, a position in its bytecode, and how it ran.
enum { USUAL_FRAME_FIELDS = 4 };
enum { RECENT_FRAME_BITS = 14, LONGEST_RECENT_FRAME = 2 * sizeof(uint64_t) };

void jfr_stack_pool_deinit(struct jfr_stack_pool *pool)
{
	vector_deinit(&pool->stacks);
	vector_deinit(&pool->stack_frames);
	vector_deinit(&pool->frames);
	vector_deinit(&pool->methods);
	string_pool_deinit(&pool->names);
	vector_deinit(&pool->recent_frames);
	vector_deinit(&pool->prepared);
	vector_deinit(&pool->frame_type_of_constant);
	vector_deinit(&pool->stack_of_constant);
	vector_deinit(&pool->method_of_constant);
	buffer_deinit(&pool->class);
	buffer_deinit(&pool->name);
	buffer_deinit(&pool->descriptor);
	buffer_deinit(&pool->text);
}

struct symfold_error *jfr_stack_pool_start(struct jfr_stack_pool *pool,
					   const struct jfr_chunk *chunk)
{
	pool->chunk = chunk;
	pool->stacks.count = pool->stack_frames.count = 0;
	pool->frames.count = pool->methods.count = 0;
	pool->stack_of_constant.count = pool->method_of_constant.count = 0;
	pool->frame_type_of_constant.count = 0;
	pool->prepared.count = pool->next_prepared = 0;
	pool->keyed_type = NULL;
	string_pool_deinit(&pool->names);
	pool->names = (struct string_pool){0};
	TRY(vector_resize(&pool->recent_frames, 1 << RECENT_FRAME_BITS));
	// The last is for frames that have no type.
	TRY(vector_resize(&pool->frame_type_of_constant, chunk->constants.count + 1));
	TRY(vector_resize(&pool->stack_of_constant, chunk->constants.count));
	return vector_resize(&pool->method_of_constant, chunk->constants.count);
}

static struct symfold_error *name_java_method(struct jfr_stack_pool *pool, struct bytes class,
					      struct bytes name, struct bytes descriptor,
					      struct jfr_method *out)
{
	struct buffer *text = &pool->text;
	buffer_clear(text);
	java_append_class(text, class);
	TRY(string_pool_intern(&pool->names, buffer_bytes(text), &out->owner));
	buffer_append_string(text, class.size && name.size ? "." : "");
	buffer_append(text, name);
	if (name.size && descriptor.size)
		java_append_parameters(text, descriptor);
	TRY(buffer_check(text));
	return string_pool_intern(&pool->names, buffer_bytes(text), &out->function);
}

static struct symfold_error *add_method(struct jfr_stack_pool *pool, uint32_t constant)
{
	const struct jfr_chunk *chunk = pool->chunk;
	struct jfr_object stored, stored_class;
	jfr_chunk_read_constant(chunk, constant, &stored);
	uint32_t class_constant = jfr_chunk_follow(chunk, &stored, JFR_TYPE);
	struct bytes class = {0};
	if (class_constant != NO_ID) {
		jfr_chunk_read_constant(chunk, class_constant, &stored_class);
		class = jfr_text(chunk, &stored_class, JFR_NAME, &pool->class);
	}
	struct bytes name = jfr_text(chunk, &stored, JFR_NAME, &pool->name);
	struct bytes descriptor = jfr_text(chunk, &stored, JFR_DESCRIPTOR, &pool->descriptor);
	TRY(buffer_check(&pool->class) ?: buffer_check(&pool->name) ?:
	    buffer_check(&pool->descriptor));

	struct jfr_method method = {.kind = METHOD_UNDEFINED};
	bool is_kernel = bytes_is(descriptor, KERNEL_DESCRIPTOR);
	bool is_native = is_kernel || bytes_is(descriptor, NATIVE_DESCRIPTOR);
	// A class alone is async-profiler's mark of the receiver of a virtual call.
	if (is_native ? !name.size : class.size && name.size) {
		method.kind = METHOD_JAVA;
		TRY(name_java_method(pool, class, name, descriptor, &method));
	} else if (is_native) {
		method.kind = is_kernel ? METHOD_KERNEL : METHOD_LIBRARY;
		TRY(string_pool_intern(&pool->names, class, &method.owner));
		TRY(string_pool_intern(&pool->names, name, &method.function));
	}
	return vector_push(&pool->methods, method);
}

static struct symfold_error *find_frame_type(struct jfr_stack_pool *pool,
					     const struct jfr_object *stored,
					     enum jfr_frame_type *out)
{
	uint32_t constant = jfr_chunk_follow(pool->chunk, stored, JFR_TYPE);
	u32_vector *known = &pool->frame_type_of_constant;
	uint32_t *type_plus_one = constant == NO_ID ? vector_last(known) : &known->items[constant];
	if (!*type_plus_one) {
		struct bytes name = jfr_text(pool->chunk, stored, JFR_TYPE, &pool->text);
		TRY(buffer_check(&pool->text));
		*type_plus_one = 1 + (bytes_is(name, "Inlined")	      ? FRAME_INLINED
				      : bytes_is(name, "Interpreted") ? FRAME_INTERPRETED
				      : bytes_is(name, "Native")      ? FRAME_NATIVE
								      : FRAME_COMPILED);
	}
	*out = *type_plus_one - 1;
	return NULL;
}

static struct symfold_error *decode_frame(struct jfr_stack_pool *pool, struct cursor *cursor,
					  const struct jfr_type *type, uint32_t *out,
					  bool *lacks_constants)
{
	struct jfr_object stored;
	jfr_read_object(cursor, type, &stored);
	struct jfr_frame frame = {.method = NO_ID};
	*lacks_constants = true;
	uint32_t constant = jfr_chunk_follow(pool->chunk, &stored, JFR_METHOD);
	if (constant != NO_ID) {
		uint32_t *index_plus_one = &pool->method_of_constant.items[constant];
		if (!*index_plus_one) {
			TRY(add_method(pool, constant));
			*index_plus_one = (uint32_t)pool->methods.count;
		}
		frame.method = *index_plus_one - 1;
		frame.line = (uint32_t)jfr_amount(&stored, JFR_LINE_NUMBER);
		TRY(find_frame_type(pool, &stored, &frame.type));
		*lacks_constants = pool->methods.items[frame.method].kind == METHOD_UNDEFINED;
	}
	*out = (uint32_t)pool->frames.count;
	return vector_push(&pool->frames, frame);
}

static inline struct jfr_frame_key key_of(const uint8_t *stored, size_t size)
{
	static const uint8_t masks[2 * LONGEST_RECENT_FRAME] = {[0 ... LONGEST_RECENT_FRAME - 1] =
									UINT8_MAX};
	const uint8_t *mask = masks + LONGEST_RECENT_FRAME - size;
	return (struct jfr_frame_key){
		.bytes = {load_le64(stored) & load_le64(mask),
			  load_le64(stored + 8) & load_le64(mask + 8)},
		.size = (uint32_t)size,
	};
}

static inline uint32_t *find_recent(const struct jfr_stack_pool *pool, struct jfr_frame_key key)
{
	uint64_t hash = (key.bytes[0] + (key.bytes[1] << 29)) * UINT64_C(0x9e3779b97f4a7c15);
	return &pool->recent_frames.items[hash >> (64 - RECENT_FRAME_BITS)];
}

// Takes frames for as long as they are recent ones, and returns how many. An integer of nine bytes
// may seem to end elsewhere, but only bytes that once decoded as a whole frame can match.
__attribute__((always_inline)) static inline size_t
take_recent_frames(const struct jfr_stack_pool *pool, struct cursor *cursor, size_t field_count,
		   size_t most, uint32_t *out)
{
	const struct jfr_frame *frames = pool->frames.items;
	size_t count = 0, frame_count = pool->frames.count;
	while (count < most && cursor_left(cursor) >= JFR_WINDOW_BYTES + LONGEST_RECENT_FRAME) {
		const uint8_t *window = cursor->data + cursor->offset;
		uint64_t ends = jfr_find_integer_ends(window);
		size_t start = 0;
		while (count < most) {
			for (size_t i = 1; i < field_count; i++)
				ends &= ends - 1;
			if (!ends)
				break;
			size_t end = (size_t)__builtin_ctzll(ends) + 1;
			ends &= ends - 1;
			if (end - start > LONGEST_RECENT_FRAME)
				break;
			struct jfr_frame_key key = key_of(window + start, end - start);
			uint32_t frame = *find_recent(pool, key);
			if (frame >= frame_count)
				break;
			const struct jfr_frame_key *known = &frames[frame].key;
			if ((known->size ^ key.size) | (known->bytes[0] ^ key.bytes[0]) |
			    (known->bytes[1] ^ key.bytes[1]))
				break;
			out[count++] = frame;
			start = end;
		}
		if (!start)
			break;
		cursor->offset += start;
	}
	return count;
}

static struct symfold_error *read_frames(struct jfr_stack_pool *pool, struct cursor *cursor,
					 const struct jfr_type *type, struct jfr_stack *stack)
{
	size_t depth = jfr_read_count(cursor);
	if (depth >= LIMIT_STACK_DEPTH)
		return error_stack_too_deep();
	TRY(vector_reserve(&pool->stack_frames, depth + 1));
	uint32_t *frames = pool->stack_frames.items + pool->stack_frames.count;
	pool->stack_frames.count += depth;
	pool->keyed_type = pool->keyed_type ?: type;
	bool has_keys = type == pool->keyed_type && type->has_only_integers;
	for (size_t i = 0; i < depth; i++) {
		// With a constant count, the compiler unrolls the search for a frame's end.
		if (has_keys && type->field_count == USUAL_FRAME_FIELDS)
			i += take_recent_frames(pool, cursor, USUAL_FRAME_FIELDS, depth - i,
						frames + i);
		else if (has_keys)
			i += take_recent_frames(pool, cursor, type->field_count, depth - i,
						frames + i);
		if (i == depth)
			break;
		struct bytes stored = cursor_rest(cursor);
		bool lacks_constants;
		TRY(decode_frame(pool, cursor, type, &frames[i], &lacks_constants));
		stack->lacks_constants |= lacks_constants;
		size_t size = stored.size - cursor_left(cursor);
		if (!has_keys || lacks_constants || size > LONGEST_RECENT_FRAME ||
		    stored.size < LONGEST_RECENT_FRAME)
			continue;
		struct jfr_frame_key key = key_of(stored.data, size);
		pool->frames.items[frames[i]].key = key;
		*find_recent(pool, key) = frames[i];
	}
	return NULL;
}

// This walks the fields itself, since jfr_read_object() would pass over the frames once more.
static struct symfold_error *add_stack(struct jfr_stack_pool *pool, uint32_t index)
{
	const struct jfr_constant *constant = &pool->chunk->constants.items[index];
	const struct jfr_type *type = &pool->chunk->metadata.types.items[constant->type];
	struct cursor cursor = jfr_chunk_cursor(pool->chunk, constant->offset);
	struct jfr_stack stack = {.start = pool->stack_frames.count};
	for (size_t i = 0; i < type->field_count; i++) {
		const struct jfr_field *field = &type->fields[i];
		if (field->role == JFR_FRAMES && field->is_array && !field->is_constant &&
		    field->type->kind == JFR_STRUCT)
			TRY(read_frames(pool, &cursor, field->type, &stack));
		else if (field->role == JFR_TRUNCATED && jfr_is_flag(field))
			stack.is_truncated = cursor_u8(&cursor);
		else
			jfr_skip_field(&cursor, field);
	}
	if (stack.is_truncated)
		TRY(vector_push(&pool->stack_frames, NO_ID));
	stack.depth = (uint32_t)(pool->stack_frames.count - stack.start);
	return vector_push(&pool->stacks, stack);
}

static struct symfold_error *search_stack(struct jfr_stack_pool *pool,
					  const struct jfr_object *event, uint32_t *out)
{
	uint32_t constant = jfr_chunk_follow(pool->chunk, event, JFR_STACK_TRACE);
	*out = NO_ID;
	if (constant == NO_ID)
		return NULL;
	uint32_t *index_plus_one = &pool->stack_of_constant.items[constant];
	if (!*index_plus_one) {
		TRY(add_stack(pool, constant));
		*index_plus_one = (uint32_t)pool->stacks.count;
	}
	*out = *index_plus_one - 1;
	return NULL;
}

struct symfold_error *jfr_stack_pool_find(struct jfr_stack_pool *pool,
					  const struct jfr_object *event, uint32_t *out)
{
	if (pool->next_prepared < pool->prepared.count) {
		const struct jfr_found_stack *found = &pool->prepared.items[pool->next_prepared];
		if (found->event_type == event->type->index &&
		    found->key == jfr_key(event, JFR_STACK_TRACE)) {
			pool->next_prepared++;
			*out = found->stack;
			return NULL;
		}
	}
	return search_stack(pool, event, out);
}

static bool is_listed(const u64_vector *type_ids, uint64_t type_id)
{
	size_t index = VECTOR_PARTITION(id, type_ids, *id < type_id);
	return index < type_ids->count && type_ids->items[index] == type_id;
}

struct symfold_error *jfr_stack_pool_prepare(struct jfr_stack_pool *pool,
					     const u64_vector *type_ids)
{
	struct cursor records = jfr_chunk_cursor(pool->chunk, JFR_HEADER_BYTES);
	struct jfr_record record;
	while (type_ids->count && jfr_next_record(&records, &record)) {
		const struct jfr_type *type =
			is_listed(type_ids, record.type_id)
				? jfr_metadata_type(&pool->chunk->metadata, record.type_id)
				: NULL;
		if (!type || !type->is_event)
			continue;
		struct jfr_object event;
		jfr_read_object(&record.payload, type, &event);
		struct jfr_found_stack found = {.key = jfr_key(&event, JFR_STACK_TRACE),
						.event_type = type->index};
		SCOPED(error_destroy)
		struct symfold_error *err = search_stack(pool, &event, &found.stack);
		if (err)
			return error_is_fatal(err) ? TAKE(err) : NULL;
		TRY(vector_push(&pool->prepared, found));
	}
	return NULL;
}
