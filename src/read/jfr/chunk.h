// One chunk of a Flight Recorder file: its header, its records and its constants.
//
// A file is a series of chunks, and each stands alone. After its header come records: events,
// metadata that gives their layouts, and checkpoints with pools of constants. An event has only
// keys for its thread and its stack, and the constants usually come later, so a chunk is held
// whole while it is read. The JDK's ChunkHeader and ChunkParser are the reference.
#ifndef SYMFOLD_READ_JFR_CHUNK_H
#define SYMFOLD_READ_JFR_CHUNK_H

#include "read/jfr/value.h"

#define JFR_MAGIC BYTES_LITERAL("FLR\0")

enum { JFR_HEADER_BYTES = 68 };
// The type ids of the records that are not events.
enum { JFR_METADATA_ID = 0, JFR_CHECKPOINT_ID = 1 };

struct jfr_header {
	uint64_t size;
	uint64_t checkpoint_offset, metadata_offset; // of the last of each, in the chunk
	int64_t start_unix_ns, duration_ns;
	uint64_t start_ticks;
	double ticks_per_ns;
	// If not, the header tells how far the recorder had come at its last flush.
	bool is_finished;
};

struct jfr_constant {
	uint64_t key;
	uint32_t type;	 // its index
	uint32_t offset; // of its value, in the chunk
};

// A zeroed chunk is ready to be loaded, again and again.
struct jfr_chunk {
	struct jfr_header header;
	struct bytes bytes; // the header and the whole records that follow it
	// It is cut, unfinished or damaged, so constants may be missing.
	bool is_partial;
	struct jfr_metadata metadata;
	VECTOR(struct jfr_constant) constants;
	struct table constant_index;
	u32_vector checkpoints; // their offsets
};

struct jfr_record {
	uint64_t type_id;
	struct cursor payload; // its offsets count from the chunk's start
};

// `head` starts with the magic number and has JFR_HEADER_BYTES. Fails for an unknown version.
MUST_USE struct symfold_error *jfr_header_parse(struct bytes head, struct jfr_header *out);

void jfr_chunk_deinit(struct jfr_chunk *chunk);
// Borrows `bytes`, which may be fewer than the header says. Errors call the chunk "it".
MUST_USE struct symfold_error *jfr_chunk_load(struct jfr_chunk *chunk,
					      const struct jfr_header *header, struct bytes bytes);

static inline struct cursor jfr_chunk_cursor(const struct jfr_chunk *chunk, size_t offset)
{
	return (struct cursor){chunk->bytes.data, chunk->bytes.size, offset};
}

// Takes the record at the cursor. If there is no whole one, the cursor stays where it is.
static inline bool jfr_next_record(struct cursor *records, struct jfr_record *out)
{
	out->payload = *records;
	uint64_t size = jfr_read_integer(&out->payload);
	out->type_id = jfr_read_integer(&out->payload);
	if (cursor_failed(&out->payload) || size > cursor_left(records) ||
	    size < out->payload.offset - records->offset)
		return false;
	out->payload.size = records->offset += size;
	return true;
}

static inline uint64_t jfr_constant_hash(const struct jfr_type *type, uint64_t key)
{
	return hash_u64(key + ((uint64_t)type->index << 48));
}

// An index in `constants`, or NO_ID.
static inline uint32_t jfr_chunk_find(const struct jfr_chunk *chunk, const struct jfr_type *type,
				      uint64_t key)
{
	TABLE_FOR_EACH_MATCH(id, &chunk->constant_index, jfr_constant_hash(type, key)) {
		const struct jfr_constant *constant = &chunk->constants.items[id];
		if (constant->key == key && constant->type == type->index)
			return id;
	}
	return NO_ID;
}

// The same for the constant that a field refers to.
static inline uint32_t jfr_chunk_follow(const struct jfr_chunk *chunk,
					const struct jfr_object *object, enum jfr_role role)
{
	const struct jfr_field *field = object->type->field_of_role[role];
	return field && field->is_integer && field->is_constant
		       ? jfr_chunk_find(chunk, field->type, object->values[role])
		       : NO_ID;
}

void jfr_chunk_read_constant(const struct jfr_chunk *chunk, uint32_t index, struct jfr_object *out);
// Whether the object has a boolean field of this role that is true.
bool jfr_chunk_flag(const struct jfr_chunk *chunk, const struct jfr_object *object,
		    enum jfr_role role);

// Times are kept within JFR_LONGEST_NS either way, so that a few of them can be added.
#define JFR_LONGEST_NS (INT64_C(1) << 61)

// `unit_ns` is 0 for ticks.
static inline int64_t jfr_chunk_nanoseconds(const struct jfr_chunk *chunk, int64_t value,
					    uint32_t unit_ns)
{
	double ns = unit_ns ? (double)value * unit_ns : (double)value / chunk->header.ticks_per_ns;
	if (ns >= (double)JFR_LONGEST_NS || ns <= -(double)JFR_LONGEST_NS)
		return ns > 0 ? JFR_LONGEST_NS : -JFR_LONGEST_NS;
	return unit_ns ? value * unit_ns : (int64_t)ns;
}

// How long after the chunk's start its clock showed `ticks`.
static inline int64_t jfr_chunk_elapsed_ns(const struct jfr_chunk *chunk, int64_t ticks)
{
	return jfr_chunk_nanoseconds(chunk, (int64_t)((uint64_t)ticks - chunk->header.start_ticks),
				     0);
}

// A length of time; 0 if the object has none, or a negative one.
static inline int64_t jfr_chunk_span_ns(const struct jfr_chunk *chunk,
					const struct jfr_object *object, enum jfr_role role)
{
	int64_t span = jfr_number(object, role);
	return span > 0 ? jfr_chunk_nanoseconds(chunk, span,
						object->type->field_of_role[role]->unit_ns)
			: 0;
}

#endif
