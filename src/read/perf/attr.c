#include "read/perf/attr.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "read/perf/unwound.h"

enum {
	FLAG_INHERIT = 1,
	FLAG_EXCLUDE_USER = 4,
	FLAG_EXCLUDE_KERNEL = 5,
	FLAG_FREQUENCY = 10,
	FLAG_PRECISION = 15, // two bits, which from 2 on ask for no skid
	FLAG_SAMPLE_ID_ALL = 18,
	FLAG_EXCLUDE_USER_CHAIN = 22,
	FLAG_USE_CLOCK_ID = 25,
	FLAG_CONTEXT_SWITCH = 26,
	FLAG_DEFER_CALLCHAIN = 38,
};

enum { SOFTWARE_CONTEXT_SWITCHES = 3 };
enum { CONFIG1_OFFSET = 56 };

void perf_attrs_deinit(struct perf_attrs *attrs)
{
	vector_deinit(&attrs->list);
	map_deinit(&attrs->index_of_id);
}

static uint8_t size_of_fields(const struct perf_attr *attr, uint64_t fields)
{
	return (uint8_t)(8 * __builtin_popcountll(attr->sample_type & fields));
}

static void locate_fields(struct perf_attr *attr)
{
	const uint64_t before_time = PERF_HAS_IDENTIFIER | PERF_HAS_IP | PERF_HAS_TID;
	const uint64_t from_id =
		PERF_HAS_ID | PERF_HAS_STREAM_ID | PERF_HAS_CPU | PERF_HAS_IDENTIFIER;
	attr->time_offset = size_of_fields(attr, before_time);
	attr->trailer_time_offset = size_of_fields(attr, PERF_HAS_TIME | from_id);
	if (attr->has_trailer)
		attr->trailer_size = size_of_fields(attr, PERF_HAS_TID | PERF_HAS_TIME | from_id);
	if (attr->sample_type & PERF_HAS_IDENTIFIER) {
		attr->trailer_id_offset = 8;
	} else {
		attr->id_offset = size_of_fields(attr, before_time | PERF_HAS_TIME | PERF_HAS_ADDR);
		attr->trailer_id_offset = size_of_fields(attr, from_id);
	}
}

// Fields that an old, short attr lacks read as zero.
static struct perf_attr parse_attr(struct bytes bytes)
{
	struct cursor cursor = cursor_over(bytes);
	struct perf_attr attr = {.type = NO_ID, .tracepoint = NO_ID};
	attr.source = cursor_le32(&cursor);
	cursor_skip(&cursor, 4);
	attr.config = cursor_le64(&cursor);
	uint64_t period = cursor_le64(&cursor);
	attr.sample_type = cursor_le64(&cursor);
	attr.read_format = cursor_le64(&cursor);
	uint64_t flags = cursor_le64(&cursor);
	cursor_seek(&cursor, CONFIG1_OFFSET);
	uint64_t config1 = cursor_le64(&cursor);
	attr.was_unwound = cursor_le64(&cursor) == PERF_UNWOUND_MARK;
	attr.is_unfinished = attr.was_unwound && config1;
	attr.branch_type = cursor_le64(&cursor);
	attr.user_register_mask = cursor_le64(&cursor);
	cursor_skip(&cursor, 4); // the size of saved stacks
	attr.clock_id = cursor_le32(&cursor);

	if (!(flags >> FLAG_FREQUENCY & 1))
		attr.fixed_period = period;
	else if (perf_attr_is_clock(&attr) && period) // the kernel fixes a timer's period
		attr.fixed_period = (uint64_t)SECOND_NS / period;
	attr.omits_user_chain = flags >> FLAG_EXCLUDE_USER_CHAIN & 1;
	attr.is_precise = (flags >> FLAG_PRECISION & 3) >= 2;
	attr.inherit = flags >> FLAG_INHERIT & 1;
	attr.kernel_only = flags >> FLAG_EXCLUDE_USER & 1;
	attr.user_only = flags >> FLAG_EXCLUDE_KERNEL & 1;
	attr.has_trailer = flags >> FLAG_SAMPLE_ID_ALL & 1;
	attr.has_clock_id = flags >> FLAG_USE_CLOCK_ID & 1;
	attr.defers_chains = flags >> FLAG_DEFER_CALLCHAIN & 1;
	attr.records_switches = flags >> FLAG_CONTEXT_SWITCH & 1;
	attr.samples_departures =
		attr.source == PERF_SOURCE_SOFTWARE && attr.config == SOFTWARE_CONTEXT_SWITCHES;
	locate_fields(&attr);
	return attr;
}

struct symfold_error *perf_attrs_add(struct perf_attrs *attrs, struct bytes bytes, struct bytes ids)
{
	struct perf_attr attr = parse_attr(bytes);
	TRY(vector_push(&attrs->list, attr));
	const struct perf_attr *first = attrs->list.items;
	attrs->layouts_differ |= attr.time_offset != first->time_offset ||
				 attr.trailer_time_offset != first->trailer_time_offset ||
				 perf_attr_is_sortable(&attr) != perf_attr_is_sortable(first);
	attrs->defers_chains |= attr.defers_chains;
	attrs->records_switches |= attr.records_switches;
	for (size_t at = 0; at + 8 <= ids.size; at += 8)
		TRY(map_set(&attrs->index_of_id, load_le64(ids.data + at), attrs->list.count - 1));
	return NULL;
}

struct symfold_error *perf_attrs_add_ids(struct perf_attrs *attrs, struct bytes pairs)
{
	for (; pairs.size >= 16; pairs = bytes_skip(pairs, 16)) {
		uint64_t index = load_le64(pairs.data);
		if (index < attrs->list.count)
			TRY(map_set(&attrs->index_of_id, load_le64(pairs.data + 8), index));
	}
	return NULL;
}

struct perf_attr *perf_attrs_find(const struct perf_attrs *attrs, uint64_t id)
{
	uint32_t index = attrs->list.count == 1 ? 0 : map_find_id(&attrs->index_of_id, id);
	return index == NO_ID ? NULL : &attrs->list.items[index];
}

struct perf_attr *perf_attrs_find_by_record(const struct perf_attrs *attrs,
					    struct perf_record record)
{
	struct perf_attr *first = attrs->list.items;
	bool is_sample = record.type == PERF_SAMPLE;
	if (!(first->sample_type & (PERF_HAS_ID | PERF_HAS_IDENTIFIER)) ||
	    !(is_sample || first->has_trailer))
		return first;
	// perf gives the records that it makes up itself the id 0.
	uint64_t id = perf_record_field(record, first->id_offset, first->trailer_id_offset);
	return perf_attrs_find(attrs, id) ?: (is_sample && id ? NULL : first);
}
