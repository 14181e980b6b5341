#include "read/perf/header.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "read/perf/stack.h"
#include "read/reader.h"

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_SIMPLEPERF_FILES = 128,
	FEATURE_SIMPLEPERF_FACTS = 129,
	FEATURE_SIMPLEPERF_FILES2 = 132,
	FEATURE_COUNT = 256,
};

enum { LINUX_CLOCK_MONOTONIC = 1 };

enum { FILE_HEADER_BYTES = 104, SECTION_BYTES = 16, SMALLEST_ATTR_BYTES = 64, UPDATE_NAME = 2 };

struct section {
	uint64_t offset, size;
};

struct file {
	int fd;
	uint64_t size;
	// Sections do not overlap, so no file can make us read more than it holds.
	uint64_t unread_bytes;
	uint64_t described_end; // of the last section so far
};

void perf_header_deinit(struct perf_header *header)
{
	perf_attrs_deinit(&header->attrs);
	perf_tracepoints_deinit(&header->tracepoints);
	perf_modules_deinit(&header->modules);
	buffer_deinit(&header->pieces);
}

static struct bytes take_string(struct cursor *cursor)
{
	uint32_t size = cursor_le32(cursor);
	return perf_text(cursor_bytes(cursor, size));
}

static struct symfold_error *name_attr(struct perf_header *header, struct perf_attr *attr,
				       struct bytes name)
{
	attr->samples_departures |= bytes_is(name, "sched:sched_switch");
	attr->measures_waits =
		attr->source == PERF_SOURCE_SOFTWARE && bytes_is(name, PERF_OFF_CPU_EVENT);
	header->trace->measures_waits |= attr->measures_waits;
	return trace_keep_text(header->trace, name, &attr->name);
}

static struct symfold_error *read_tracing_data(struct perf_header *header, struct cursor *cursor)
{
	return perf_tracepoints_parse(&header->tracepoints, cursor_rest(cursor), header->trace);
}

static struct symfold_error *read_build_ids(struct perf_header *header, struct cursor *cursor)
{
	while (cursor_left(cursor) >= PERF_RECORD_HEADER_BYTES) {
		size_t size = perf_record_size(cursor_rest(cursor).data);
		if (size < PERF_RECORD_HEADER_BYTES)
			cursor_fail(cursor);
		const uint8_t *entry = cursor_take(cursor, size);
		if (!cursor_failed(cursor))
			TRY(perf_modules_add_build_id(&header->modules, perf_record_at(entry)));
	}
	return NULL;
}

static struct symfold_error *read_host(struct perf_header *header, struct cursor *cursor)
{
	return trace_keep_text(header->trace, take_string(cursor), &header->trace->host);
}

static struct symfold_error *read_os_release(struct perf_header *header, struct cursor *cursor)
{
	return trace_keep_text(header->trace, take_string(cursor), &header->trace->os_release);
}

static struct symfold_error *read_architecture(struct perf_header *header, struct cursor *cursor)
{
	struct bytes name = take_string(cursor);
	enum architecture *architecture = &header->trace->architecture;
	if (bytes_is(name, "x86_64"))
		*architecture = ARCHITECTURE_X86_64;
	else if (bytes_is(name, "aarch64") || bytes_is(name, "arm64"))
		*architecture = ARCHITECTURE_ARM64;
	else if (bytes_ends_with(name, "86"))
		*architecture = ARCHITECTURE_X86;
	else if (bytes_starts_with(name, "arm"))
		*architecture = ARCHITECTURE_ARM;
	else if (name.size)
		*architecture = ARCHITECTURE_OTHER;
	return NULL;
}

static struct symfold_error *read_cpu_count(struct perf_header *header, struct cursor *cursor)
{
	uint32_t available = cursor_le32(cursor);
	uint32_t online = cursor_le32(cursor);
	header->trace->cpu_count = MIN_OF(available, online); // old files have them swapped
	return NULL;
}

static struct symfold_error *read_event_names(struct perf_header *header, struct cursor *cursor)
{
	uint32_t count = cursor_le32(cursor);
	uint32_t attr_size = cursor_le32(cursor);
	for (uint32_t index = 0; index < count; index++) {
		cursor_skip(cursor, attr_size);
		uint32_t id_count = cursor_le32(cursor);
		struct bytes name = take_string(cursor);
		struct bytes ids = cursor_array(cursor, id_count, 8);
		if (cursor_failed(cursor))
			break;
		struct perf_attr *attr =
			ids.size ? perf_attrs_find(&header->attrs, load_le64(ids.data)) : NULL;
		if (!attr && index < header->attrs.list.count)
			attr = &header->attrs.list.items[index];
		if (attr)
			TRY(name_attr(header, attr, name));
	}
	return NULL;
}

static struct symfold_error *read_directory_format(struct perf_header *header,
						   struct cursor *cursor)
{
	header->is_directory = cursor_le64(cursor); // version 0 has a single file
	return NULL;
}

static struct symfold_error *read_clock(struct perf_header *header, struct cursor *cursor)
{
	cursor_skip(cursor, 8); // version and clock id
	uint64_t wall_ns = cursor_le64(cursor);
	header->wall_clock_offset_ns = wall_ns - cursor_le64(cursor);
	header->knows_wall_clock = !cursor_failed(cursor);
	return NULL;
}

static struct symfold_error *read_files(struct perf_header *header, struct cursor *cursor)
{
	return simpleperf_files_read(&header->modules.listed, header->trace, cursor, false);
}

static struct symfold_error *read_files2(struct perf_header *header, struct cursor *cursor)
{
	return simpleperf_files_read(&header->modules.listed, header->trace, cursor, true);
}

// A line is NAME,TYPE,CONFIG. Generic events keep the names that perf gives them.
static struct symfold_error *name_events_by_config(struct perf_header *header, struct bytes lines)
{
	SCOPED_VALUE(map_deinit) struct map name_of_event = {0};
	while (lines.size) {
		struct bytes line = text_split(&lines, '\n'), name = text_split(&line, ',');
		uint64_t source, config;
		uint32_t id;
		if (!text_parse_decimal(text_split(&line, ','), &source) ||
		    !text_parse_decimal(line, &config) || source <= PERF_SOURCE_SOFTWARE)
			continue;
		TRY(string_pool_intern(&header->trace->strings, name, &id));
		TRY(map_set(&name_of_event, hash_pair(source, config), id));
	}
	VECTOR_FOR_EACH(attr, &header->attrs.list) {
		uint32_t id = map_find_id(&name_of_event, hash_pair(attr->source, attr->config));
		if (id != NO_ID)
			TRY(name_attr(header, attr,
				      string_pool_bytes(&header->trace->strings, id)));
	}
	return NULL;
}

static struct symfold_error *read_facts(struct perf_header *header, struct cursor *cursor)
{
	header->is_simpleperf = true;
	while (cursor_left(cursor)) {
		struct bytes key = cursor_cstring(cursor);
		struct bytes value = cursor_cstring(cursor);
		if (bytes_is(key, "event_type_info"))
			TRY(name_events_by_config(header, value));
		if (bytes_is(key, "trace_offcpu"))
			header->omits_switch_records =
				bytes_is(value, "true") && !header->attrs.records_switches;
	}
	return NULL;
}

static const struct {
	const char *name;
	struct symfold_error *(*read)(struct perf_header *header, struct cursor *cursor);
} features[] = {
	[FEATURE_TRACING_DATA] = {"tracepoint formats", read_tracing_data},
	[FEATURE_BUILD_ID] = {"build ids", read_build_ids},
	[FEATURE_HOSTNAME] = {"host name", read_host},
	[FEATURE_OS_RELEASE] = {"kernel release", read_os_release},
	[FEATURE_ARCH] = {"architecture", read_architecture},
	[FEATURE_NRCPUS] = {"CPU count", read_cpu_count},
	[FEATURE_EVENT_DESC] = {"event names", read_event_names},
	[FEATURE_DIR_FORMAT] = {"directory format", read_directory_format},
	[FEATURE_CLOCK_DATA] = {"clock", read_clock},
	[FEATURE_SIMPLEPERF_FILES] = {"function names", read_files},
	[FEATURE_SIMPLEPERF_FACTS] = {"event names", read_facts},
	[FEATURE_SIMPLEPERF_FILES2] = {"function names", read_files2},
};

static bool is_wanted(uint64_t feature)
{
	return feature < ARRAY_LENGTH(features) && features[feature].read;
}

static struct symfold_error *apply_feature(struct perf_header *header, uint64_t feature,
					   struct bytes content)
{
	if (!is_wanted(feature) || !content.size)
		return NULL;
	struct cursor cursor = cursor_over(content);
	TRY(features[feature].read(header, &cursor));
	if (cursor_failed(&cursor))
		trace_report_damage(header->trace, "the section with the %s is damaged",
				    features[feature].name);
	return NULL;
}

static struct symfold_error *add_attr(struct perf_header *header, struct bytes bytes,
				      struct bytes ids)
{
	TRY(perf_attrs_add(&header->attrs, bytes, ids));
	const struct perf_attr *attr = vector_last(&header->attrs.list);
	struct trace *trace = header->trace;
	if (attr->sample_type & PERF_HAS_CALLCHAIN && !(attr->sample_type & PERF_HAS_STACK_USER) &&
	    !(attr->branch_type & PERF_BRANCH_CALL_STACK) && !attr->omits_user_chain &&
	    !attr->was_unwound)
		trace->frame_pointer_stacks = true;
	if (attr->is_unfinished)
		trace_report_cut(
			trace,
			"the recording is unfinished: symfold record is still running, was killed, or could not write");
	if (attr->has_clock_id)
		trace->clock.kind = attr->clock_id == LINUX_CLOCK_MONOTONIC
					    ? RECORDER_CLOCK_MONOTONIC
					    : RECORDER_CLOCK_OTHER;
	if (trace->architecture == ARCHITECTURE_UNKNOWN)
		trace->architecture = perf_architecture_of_registers(attr->user_register_mask);
	return NULL;
}

static struct symfold_error *take_tracing_data(struct perf_header *header,
					       struct perf_record record)
{
	if (!perf_holds_tracing_data(record))
		return NULL;
	return perf_tracepoints_parse(&header->tracepoints, bytes_skip(record.body, 4),
				      header->trace);
}

// Of the records that are so large, only the tracing data is of use.
static struct symfold_error *join_pieces(struct perf_header *header)
{
	TRY(buffer_check(&header->pieces));
	struct cursor cursor = cursor_over(buffer_bytes(&header->pieces));
	struct perf_record record = {.type = cursor_le32(&cursor)};
	cursor_skip(&cursor, 4);
	record.body = cursor_rest(&cursor);
	TRY(take_tracing_data(header, record));
	buffer_clear(&header->pieces);
	return NULL;
}

struct symfold_error *perf_header_apply(struct perf_header *header, struct perf_record record)
{
	struct cursor cursor = cursor_over(record.body);
	uint64_t first_word = cursor_le64(&cursor);
	switch (record.type) {
	case PERF_HEADER_ATTR: {
		size_t size = first_word >> 32 ?: SMALLEST_ATTR_BYTES;
		if (size < SMALLEST_ATTR_BYTES || size > record.body.size) {
			trace_report_damage(header->trace, "an event's description is damaged");
			return NULL;
		}
		return add_attr(header, bytes_head(record.body, size),
				bytes_skip(record.body, size));
	}
	case PERF_HEADER_BUILD_ID:
		return perf_modules_add_build_id(&header->modules, record);
	case PERF_HEADER_FEATURE:
		return apply_feature(header, first_word, cursor_rest(&cursor));
	case PERF_TIME_CONV: {
		struct recorder_clock *clock = &header->trace->clock;
		clock->tick_shift = first_word % 64;
		clock->tick_multiplier = cursor_le64(&cursor);
		clock->tick_zero_ns = cursor_le64(&cursor);
		return NULL;
	}
	case PERF_THREAD_MAP:
		// The threads that were asked for; -1 stands for all.
		header->whole_machine |= first_word == 1 && cursor_le32(&cursor) == NO_ID;
		return NULL;
	case PERF_EVENT_UPDATE: {
		struct perf_attr *attr = perf_attrs_find(&header->attrs, cursor_le64(&cursor));
		if (!attr || first_word != UPDATE_NAME)
			return NULL;
		return name_attr(header, attr, perf_text(cursor_rest(&cursor)));
	}
	case PERF_HEADER_TRACING_DATA:
	case SIMPLEPERF_TRACING_DATA:
		return take_tracing_data(header, record);
	case SIMPLEPERF_PIECE:
		if (buffer_size(&header->pieces) < LIMIT_RECORD_BYTES)
			buffer_append(&header->pieces, record.body);
		return NULL;
	case SIMPLEPERF_PIECES_END:
		return join_pieces(header);
	case SIMPLEPERF_EVENT_IDS:
		return perf_attrs_add_ids(&header->attrs, cursor_array(&cursor, first_word, 16));
	default:
		return NULL;
	}
}

static struct section take_section(struct cursor *cursor)
{
	struct section section;
	section.offset = cursor_le64(cursor);
	section.size = cursor_le64(cursor);
	return section;
}

static bool holds(const struct file *file, struct section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset &&
	       section.size <= MIN_OF(file->unread_bytes, LIMIT_RECORD_BYTES);
}

// The file must hold the section.
static struct symfold_error *read_section(struct file *file, struct section section,
					  struct buffer *out)
{
	buffer_clear(out);
	char *data = buffer_extend(out, section.size);
	TRY(buffer_check(out));
	size_t size;
	TRY(file_read_at(file->fd, section.offset, data, section.size, &size));
	buffer_truncate(out, size);
	file->unread_bytes -= size;
	file->described_end = MAX_OF(file->described_end, section.offset + size);
	return NULL;
}

static struct symfold_error *read_attrs(struct perf_header *header, struct file *file,
					struct section section, uint64_t entry_size)
{
	if (entry_size < SMALLEST_ATTR_BYTES + SECTION_BYTES || entry_size > section.size)
		return error_create(ERROR_DAMAGED, "the header lists no events");
	if (!holds(file, section))
		return error_create(ERROR_TRUNCATED, "the file ends within its list of events");
	SCOPED_VALUE(buffer_deinit) struct buffer entries = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer ids = {0};
	TRY(read_section(file, section, &entries));
	struct cursor cursor = cursor_over(buffer_bytes(&entries));
	while (cursor_left(&cursor) >= entry_size) {
		struct bytes attr = cursor_bytes(&cursor, entry_size - SECTION_BYTES);
		struct section id_section = take_section(&cursor);
		if (!holds(file, id_section))
			return error_create(ERROR_DAMAGED, "an event's ids lie outside the file");
		TRY(read_section(file, id_section, &ids));
		TRY(add_attr(header, attr, buffer_bytes(&ids)));
	}
	return NULL;
}

// Real files of simpleperf's end in the rest of an older, longer one, which is no damage.
static struct symfold_error *report_stray_bytes(struct perf_header *header, const struct file *file,
						uint64_t end)
{
	uint8_t start[8];
	size_t size;
	TRY(file_read_at(file->fd, end, start, sizeof(start), &size));
	if (size && header->is_simpleperf && !bytes_is(bytes_of(start, size), "PERFILE2"))
		monitor_note(header->trace->monitor,
			     "%s: ignored %" PRIu64 " bytes after the end of the trace",
			     header->trace->name, file->size - end);
	else
		reader_report_stray_bytes(header->trace, "the trace", file->size - end);
	return NULL;
}

static struct symfold_error *read_features(struct perf_header *header, struct file *file,
					   struct bytes mask, uint64_t table_offset)
{
	uint8_t table[FEATURE_COUNT * SECTION_BYTES];
	size_t table_size;
	TRY(file_read_at(file->fd, table_offset, table, sizeof(table), &table_size));
	struct cursor cursor = cursor_over(bytes_of(table, table_size));
	SCOPED_VALUE(buffer_deinit) struct buffer content = {0};
	bool whole = true;
	for (unsigned feature = 0; feature < 8 * mask.size; feature++) {
		if (!(mask.data[feature / 8] >> feature % 8 & 1))
			continue;
		struct section section = take_section(&cursor);
		if (cursor_failed(&cursor) || section.offset > file->size ||
		    section.size > file->size - section.offset) {
			whole = false;
			continue;
		}
		file->described_end = MAX_OF(file->described_end, section.offset + section.size);
		if (is_wanted(feature) && holds(file, section)) {
			TRY(read_section(file, section, &content));
			TRY(apply_feature(header, feature, buffer_bytes(&content)));
		}
	}
	uint64_t end = MAX_OF(file->described_end, table_offset + cursor.offset);
	if (whole)
		return report_stray_bytes(header, file, end);
	trace_report_cut(header->trace,
			 "the file ends at byte %" PRIu64 ", after the records but within "
			 "their description; build ids and event names may be missing",
			 file->size);
	return NULL;
}

struct symfold_error *perf_header_read_file(struct perf_header *header, int fd, uint64_t file_size,
					    struct perf_extent *out)
{
	struct file file = {fd, file_size, file_size};
	uint8_t bytes[FILE_HEADER_BYTES];
	size_t size;
	TRY(file_read_at(fd, 0, bytes, sizeof(bytes), &size));
	struct cursor cursor = cursor_over(bytes_of(bytes, size));
	cursor_skip(&cursor, PERF_PIPE_HEADER_BYTES);
	uint64_t attr_entry_size = cursor_le64(&cursor);
	struct section attrs = take_section(&cursor);
	struct section data = take_section(&cursor);
	cursor_skip(&cursor, SECTION_BYTES);
	struct bytes mask = cursor_bytes(&cursor, FEATURE_COUNT / 8);
	if (cursor_failed(&cursor))
		return cursor_error(&cursor, "the perf.data header");
	TRY(read_attrs(header, &file, attrs, attr_entry_size));

	*out = (struct perf_extent){data.offset, saturating_add(data.offset, data.size)};
	if (!data.size) {
		// A finished file with no records goes on with the offset of its first feature.
		TRY(file_read_at(fd, MIN_OF(data.offset, file_size), bytes, 8, &size));
		out->unfinished = size < 8 || load_le64(bytes) > file_size;
	}
	if (out->unfinished)
		out->end = UINT64_MAX;
	return out->end <= file_size ? read_features(header, &file, mask, out->end) : NULL;
}
