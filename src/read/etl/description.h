// The ways in which an event's name and layout are written down. Each parser
// keeps the names and fields that it finds in the arena.
#ifndef SYMFOLD_READ_ETL_DESCRIPTION_H
#define SYMFOLD_READ_ETL_DESCRIPTION_H

#include "read/etl/record.h"
#include "read/etl/schema.h"

struct description {
	const char *provider, *event; // empty if unknown
	uint16_t id, version;
	struct schema schema;
};

typedef VECTOR(struct description) description_vector;

// A record of the kernel, or one that merging adds.
MUST_USE struct symfold_error *describe_system_event(struct arena *arena,
						     const struct etl_record *record,
						     struct description *out);
// A TraceLogging event, by the items that it carries.
MUST_USE struct symfold_error *describe_tracelogging(struct arena *arena, struct bytes schema,
						     struct bytes traits, struct description *out);
// A TRACE_EVENT_INFO, which merging saves for installed providers. It starts
// with the provider's GUID. `out->provider` is empty if it is of no use.
MUST_USE struct symfold_error *describe_event_info(struct arena *arena, struct bytes info,
						   struct description *out);
// Appends the events of an EventSource's XML manifest.
MUST_USE struct symfold_error *describe_manifest(struct arena *arena, struct bytes xml,
						 description_vector *out);
// `task/opcode`, without the default opcode; empty if there is no task.
MUST_USE struct symfold_error *description_name_event(struct arena *arena, struct bytes task,
						      struct bytes opcode, const char **out);

#endif
