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
	bool samples_departures;	 // its samples are taken as a thread leaves its CPU
	bool measures_waits;		 // it is the event of `perf record --off-cpu`
	bool was_unwound, is_unfinished; // see unwound.h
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
struct perf_attr *perf_attrs_find_by_record(const struct perf_attrs *attrs,
					    struct perf_record record);

// The rest runs several times for each record, so it is inline.

// NULL for a sample of no known event. There must be an event.
static inline struct perf_attr *perf_attrs_of_record(const struct perf_attrs *attrs,
						     struct perf_record record)
{
	return attrs->list.count == 1 ? attrs->list.items
				      : perf_attrs_find_by_record(attrs, record);
}

static inline bool perf_attr_is_sortable(const struct perf_attr *attr)
{
	return attr->has_trailer && attr->sample_type & PERF_HAS_TIME;
}

// 0 if the record is too short.
static inline uint64_t perf_record_field(struct perf_record record, size_t sample_offset,
					 size_t trailer_offset)
{
	size_t at = record.type == PERF_SAMPLE ? sample_offset : record.body.size - trailer_offset;
	return record.body.size >= 8 && at <= record.body.size - 8
		       ? load_le64(record.body.data + at)
		       : 0;
}

// What to sort a kernel record by: its time, or 0 to keep it in file order.
static inline uint64_t perf_attrs_sort_time(const struct perf_attrs *attrs,
					    struct perf_record record)
{
	const struct perf_attr *attr =
		attrs->layouts_differ ? perf_attrs_of_record(attrs, record) : attrs->list.items;
	if (!attr || !perf_attr_is_sortable(attr))
		return 0;
	uint64_t time = perf_record_field(record, attr->time_offset, attr->trailer_time_offset);
	if (UNLIKELY(time > INT64_MAX))
		return time >= PERF_OFF_CPU_TOTALS_TIME && time != UINT64_MAX ? INT64_MAX : 0;
	return time;
}

#endif
