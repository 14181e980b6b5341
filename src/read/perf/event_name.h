// The names and units under which perf's events are shown.
#ifndef SYMFOLD_READ_PERF_EVENT_NAME_H
#define SYMFOLD_READ_PERF_EVENT_NAME_H

#include "model/trace.h"
#include "read/perf/attr.h"
#include "read/perf/tracepoint.h"

// Zeroed, it has named nothing.
struct perf_event_names {
	size_t named_count;
	struct map uses; // how often each name was given to one counter
};

// Sets `type` and `tracepoint` in each attr that was added since the last call.
MUST_USE struct symfold_error *perf_name_events(struct perf_event_names *names,
						struct perf_attrs *attrs,
						const struct perf_tracepoints *tracepoints,
						struct trace *trace);
// The type for an event's name as `perf script` prints it, which may be empty.
MUST_USE struct symfold_error *perf_add_printed_event(struct trace *trace, struct bytes printed,
						      bool has_period, uint32_t *out);

// For one of the names that perf gives to hardware, software and cache events: its attr's type
// and config.
bool perf_find_generic_event(struct bytes name, uint32_t *source_out, uint64_t *config_out);

#endif
