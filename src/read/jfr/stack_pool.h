// A chunk's stack traces, decoded into frames and methods of the chunk's own. This is most of the
// work of reading a file. It needs nothing but the chunk, so it can be done ahead, on any thread.
#ifndef SYMFOLD_READ_JFR_STACK_POOL_H
#define SYMFOLD_READ_JFR_STACK_POOL_H

#include "read/jfr/chunk.h"

// async-profiler passes the functions of libraries and of the kernel off as methods.
struct jfr_method {
	enum { METHOD_UNDEFINED, METHOD_JAVA, METHOD_LIBRARY, METHOD_KERNEL } kind;
	// In `pool.names`. The owner is the class or the library.
	uint32_t owner, function;
};

enum jfr_frame_type { FRAME_COMPILED, FRAME_INLINED, FRAME_INTERPRETED, FRAME_NATIVE };

// Frames are most of a file, and few of them differ. So one that was seen lately is known by its
// stored bytes, without being decoded.
struct jfr_frame_key {
	uint64_t bytes[2]; // zero past its end
	uint32_t size;	   // 0 if the frame has no key
};

struct jfr_frame {
	struct jfr_frame_key key;
	uint32_t method; // in `pool.methods`, or NO_ID
	// Of a Java method.
	enum jfr_frame_type type;
	uint32_t line;
};

struct jfr_stack {
	size_t start;	   // in `pool.stack_frames`, leaf first
	uint32_t depth;	   // if it is truncated, the last has no frame and is left for a marker
	bool is_truncated; // by the recorder, at its root end
	bool lacks_constants;
};

// A zeroed pool is ready to be started, again and again.
struct jfr_stack_pool {
	const struct jfr_chunk *chunk;
	VECTOR(struct jfr_stack) stacks;
	u32_vector stack_frames; // indexes in `frames`. Nothing here reads them back.
	VECTOR(struct jfr_frame) frames;
	VECTOR(struct jfr_method) methods;
	struct string_pool names;

	// Private. By constant, plus one: what it became.
	u32_vector stack_of_constant, method_of_constant, frame_type_of_constant;
	// By the hash of a key, an index in `frames`. It may be left from an earlier chunk.
	u32_vector recent_frames;
	const struct jfr_type *keyed_type; // only frames of this one layout have keys
	// What was found for each prepared event. Events are mostly asked about in that order
	// again, and on another core, where reading this list costs far less than searching.
	VECTOR(struct jfr_found_stack) prepared;
	size_t next_prepared;
	struct buffer class, name, descriptor, text;
};

void jfr_stack_pool_deinit(struct jfr_stack_pool *pool);
// Empties the pool for a loaded chunk, which it borrows.
MUST_USE struct symfold_error *jfr_stack_pool_start(struct jfr_stack_pool *pool,
						    const struct jfr_chunk *chunk);
// Gives the index in `stacks` of an event's stack, which it decodes the first time, or NO_ID.
MUST_USE struct symfold_error *jfr_stack_pool_find(struct jfr_stack_pool *pool,
						   const struct jfr_object *event, uint32_t *out);
// Decodes the stacks of all events with these sorted type ids. It only saves time, so a fault in
// the file is left for jfr_stack_pool_find() to meet.
MUST_USE struct symfold_error *jfr_stack_pool_prepare(struct jfr_stack_pool *pool,
						      const u64_vector *type_ids);

#endif
