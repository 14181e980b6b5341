// A chunk's metadata: the name and the fields of each type of event and of constant.
//
// Layouts differ between recorders and their versions, so nothing else in this reader assumes
// one. Fields are found by their names.
#ifndef SYMFOLD_READ_JFR_METADATA_H
#define SYMFOLD_READ_JFR_METADATA_H

#include "base/buffer.h"
#include "base/map.h"
#include "base/string_pool.h"

// The fields that the reader understands, in whichever type they occur.
enum jfr_role {
	JFR_OTHER_FIELD,
	JFR_START_TIME,
	JFR_DURATION,
	JFR_EVENT_THREAD,
	JFR_SAMPLED_THREAD,
	JFR_STACK_TRACE,
	JFR_ID,
	JFR_NAME,
	JFR_TYPE,
	JFR_VALUE,
	// Of samples.
	JFR_STATE,
	JFR_SAMPLES,
	JFR_TIME_SPAN,
	JFR_SAMPLING_PERIOD,
	JFR_LOST_SAMPLES,
	// Of allocations and locks.
	JFR_WEIGHT,
	JFR_TLAB_SIZE,
	JFR_ALLOCATION_SIZE,
	JFR_SIZE,
	JFR_OBJECT_CLASS,
	JFR_MONITOR_CLASS,
	JFR_PARKED_CLASS,
	JFR_PREVIOUS_OWNER,
	JFR_NOTIFIER,
	JFR_TIMED_OUT,
	// Of collections.
	JFR_GC_ID,
	JFR_CAUSE,
	// Of stack traces.
	JFR_TRUNCATED,
	JFR_FRAMES,
	JFR_METHOD,
	JFR_LINE_NUMBER,
	JFR_DESCRIPTOR,
	// Of threads.
	JFR_OS_NAME,
	JFR_OS_THREAD_ID,
	JFR_JAVA_NAME,
	JFR_JAVA_THREAD_ID,
	JFR_VIRTUAL,
	// Of the JVM and its machine.
	JFR_PID,
	JFR_JAVA_ARGUMENTS,
	JFR_JVM_VERSION,
	JFR_OS_VERSION,
	JFR_CPU,
	JFR_HW_THREADS,
	JFR_ROLE_COUNT,
};

enum jfr_kind {
	JFR_STRUCT,
	// These four are variable-length integers.
	JFR_LONG,
	JFR_INT,
	JFR_SHORT,
	JFR_CHAR,
	JFR_BYTE,
	JFR_BOOLEAN,
	JFR_FLOAT,
	JFR_DOUBLE,
	JFR_STRING,
};

struct jfr_field {
	const char *name;
	enum jfr_role role;
	const struct jfr_type *type;
	bool is_array;
	bool is_constant; // its value is a key in the pool of its type
	bool is_integer;  // as stored: one variable-length integer, be it a number or a key
	bool is_unsigned, is_address;
	enum { JFR_NOT_TIME, JFR_TIMESPAN, JFR_TIMESTAMP } time;
	uint32_t unit_ns; // of a time; 0 for the ticks of the chunk's clock
	uint64_t type_id; // as stored
};

struct jfr_type {
	const char *name;
	uint32_t index; // in `metadata.types`
	enum jfr_kind kind;
	bool is_event;
	bool has_only_integers; // it is a struct, and so is each of its fields stored
	const struct jfr_field *fields;
	size_t field_count;
	const struct jfr_field *field_of_role[JFR_ROLE_COUNT]; // NULL where it has none
	// Private.
	size_t first_field;
	unsigned nesting;
};

// Once read, every value of every type that a field holds takes at least one byte, and
// nests no deeper than LIMIT_JFR_NESTING.
struct jfr_metadata {
	VECTOR(struct jfr_type) types;
	VECTOR(struct jfr_field) fields;
	struct map index_of_id;
	const struct jfr_type *string_type; // or NULL
	struct string_pool names;
	struct buffer source; // what it was read from; empty after a failure
};

void jfr_metadata_deinit(struct jfr_metadata *metadata);
// Replaces the metadata with that of a metadata event's payload. Most chunks repeat that of the
// one before, which costs only a comparison.
MUST_USE struct symfold_error *jfr_metadata_read(struct jfr_metadata *metadata,
						 struct bytes payload);
// These give NULL if there is no such type.
const struct jfr_type *jfr_metadata_named(const struct jfr_metadata *metadata, const char *name);

static inline const struct jfr_type *jfr_metadata_type(const struct jfr_metadata *metadata,
						       uint64_t id)
{
	const uint64_t *index = map_find(&metadata->index_of_id, id);
	return index ? &metadata->types.items[*index] : NULL;
}

#endif
