// The stream's descriptions of its kinds of event, by metadata id.
#ifndef SYMFOLD_READ_NETTRACE_METADATA_H
#define SYMFOLD_READ_NETTRACE_METADATA_H

#include "base/map.h"
#include "model/trace.h"
#include "read/nettrace/field_types.h"

// What an event means to us, which its provider decides.
enum event_role {
	ROLE_OTHER,
	ROLE_RUNTIME,
	ROLE_RUNDOWN,
	ROLE_THREAD_SAMPLE,
	ROLE_PROCESS_INFO,
	ROLE_SYSTEM,	     // version 6: processes, mappings and symbols
	ROLE_MEASUREMENT,    // version 6: a value and a stack
	ROLE_CONTEXT_SWITCH, // likewise, where the value is the time that the thread waited
};

struct event_metadata {
	enum event_role role;
	uint32_t event_id, version;
	uint32_t type;	 // in `trace.types`
	uint32_t fields; // an object in `metadata_table.field_types`, or NO_ID
};

// Set `trace` and `stream_version`, and zero the rest.
struct metadata_table {
	struct trace *trace;
	unsigned stream_version;
	VECTOR(struct event_metadata) rows;
	struct map row_of_id;
	struct field_types field_types;
};

void metadata_table_deinit(struct metadata_table *table);
void metadata_table_clear(struct metadata_table *table);
// A row that cannot be read is reported as damage.
MUST_USE struct symfold_error *metadata_table_add(struct metadata_table *table, struct bytes row);

#endif
