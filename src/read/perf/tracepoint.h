// The layouts of tracepoints' raw payloads, from a recording's tracing data.
#ifndef SYMFOLD_READ_PERF_TRACEPOINT_H
#define SYMFOLD_READ_PERF_TRACEPOINT_H

#include "base/map.h"
#include "model/trace.h"

struct perf_field {
	const char *name;
	uint32_t offset, size;
	bool is_signed, is_text, is_array, is_pointer;
	// The field holds the offset and size of its value, from the payload's start or its own
	// end.
	enum { PERF_FIELD_FIXED, PERF_FIELD_DATA_LOC, PERF_FIELD_REL_LOC } place;
};

enum { PERF_TASK_STATES = 16 };

struct perf_tracepoint {
	const char *name; // SYSTEM:NAME
	enum {
		PERF_TRACEPOINT_OTHER,
		PERF_SCHED_SWITCH,
		PERF_SCHED_WAKING,
		PERF_SCHED_WAKEUP
	} role;
	VECTOR(struct perf_field) fields; // without the common ones
	// sched_switch: the letter of each bit of prev_state on the recorded kernel.
	char state_letters[PERF_TASK_STATES];
};

// Zeroed, it is empty.
struct perf_tracepoints {
	VECTOR(struct perf_tracepoint) list;
	struct map index_of_id;
};

void perf_tracepoints_deinit(struct perf_tracepoints *tracepoints);
// Adds the formats that can be read. Names are kept in `trace`.
MUST_USE struct symfold_error *perf_tracepoints_parse(struct perf_tracepoints *tracepoints,
						      struct bytes tracing_data,
						      struct trace *trace);

// False if the value lies outside the payload.
bool perf_field_bytes(const struct perf_field *field, struct bytes payload, struct bytes *out);
// False also if it is not an integer. Signed values are extended.
bool perf_field_number(const struct perf_field *field, struct bytes payload, uint64_t *out);
// False also if there is no such field.
bool perf_tracepoint_number(const struct perf_tracepoint *tracepoint, const char *field_name,
			    struct bytes payload, uint64_t *out);

#endif
