// The events that perf was asked to record, and which of them a record belongs to.
#ifndef SYMFOLD_READ_PERF_ATTR_H
#define SYMFOLD_READ_PERF_ATTR_H

#include "base/map.h"
#include "read/perf/format.h"

enum perf_event_source {
	PERF_SOURCE_HARDWARE,
	PERF_SOURCE_SOFTWARE,
	PERF_SOURCE_TRACEPOINT,
	PERF_SOURCE_CACHE,
	PERF_SOURCE_RAW,
};

// What we use of a perf_event_attr.
struct perf_attr {
	uint32_t source;
	uint64_t config;
	uint64_t fixed_period; // 0 if it varies, to keep a frequency
	uint64_t sample_type, read_format, branch_type, user_register_mask;
	bool inherit, user_only, kernel_only, has_trailer, defers_chains;
	bool omits_user_chain, is_precise, has_clock_id, records_switches;
	bool samples_departures; // its samples are taken as a thread leaves its CPU
	bool measures_waits;	 // it is the event of `perf record --off-cpu`
	uint32_t clock_id;

	// Where the time and id lie: from a sample's start, or back from a trailer's end.
	uint8_t time_offset, id_offset, trailer_time_offset, trailer_id_offset, trailer_size;

	const char *name;    // as recorded, or NULL
	uint32_t type;	     // id in `trace.types`; NO_ID until it is named
	uint32_t tracepoint; // index of its format, or NO_ID
};

// Zeroed, it is empty.
struct perf_attrs {
	VECTOR(struct perf_attr) list;
	struct map index_of_id;
	// Some put the time in another place than the first does.
	bool layouts_differ;
	bool defers_chains, records_switches; // some do
};

// cpu-clock and task-clock, which count nanoseconds.
static inline bool perf_attr_is_clock(const struct perf_attr *attr)
{
	return attr->source == PERF_SOURCE_SOFTWARE && attr->config <= 1;
}

void perf_attrs_deinit(struct perf_attrs *attrs);
// Reads the known prefix of `attr`. `ids` is an array of u64.
MUST_USE struct symfold_error *perf_attrs_add(struct perf_attrs *attrs, struct bytes attr,
					      struct bytes ids);
// `pairs` are u64s: an event's index, and one more id of it.
MUST_USE struct symfold_error *perf_attrs_add_ids(struct perf_attrs *attrs, struct bytes pairs);
// NULL if no event has that id. A lone event has every id.
struct perf_attr *perf_attrs_find(const struct perf_attrs *attrs, uint64_t id);
// NULL for a sample of no known event. There must be an event.
struct perf_attr *perf_attrs_of_record(const struct perf_attrs *attrs, struct perf_record record);
// What to sort a kernel record by: its time, or 0 to keep it in file order.
uint64_t perf_attrs_sort_time(const struct perf_attrs *attrs, struct perf_record record);

#endif
