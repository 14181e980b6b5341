#include "read/perf/fields.h"

#include <inttypes.h>

#include "base/cursor.h"

static const struct {
	const char *name;
	const char *numbers[3]; // for a body that starts with plain u64s
} records[] = {
	[PERF_MMAP] = {"MMAP"},
	[PERF_LOST] = {"LOST", {"id", "lost"}},
	[PERF_COMM] = {"COMM"},
	[PERF_EXIT] = {"EXIT"},
	[PERF_THROTTLE] = {"THROTTLE", {"time", "id", "stream_id"}},
	[PERF_UNTHROTTLE] = {"UNTHROTTLE", {"time", "id", "stream_id"}},
	[PERF_FORK] = {"FORK"},
	[PERF_READ] = {"READ"},
	[PERF_MMAP2] = {"MMAP2"},
	[PERF_AUX] = {"AUX", {"offset", "size", "flags"}},
	[PERF_ITRACE_START] = {"ITRACE_START"},
	[PERF_LOST_SAMPLES] = {"LOST_SAMPLES", {"lost"}},
	[PERF_SWITCH] = {"SWITCH"},
	[PERF_SWITCH_CPU_WIDE] = {"SWITCH_CPU_WIDE"},
	[PERF_NAMESPACES] = {"NAMESPACES"},
	[PERF_KSYMBOL] = {"KSYMBOL"},
	[PERF_BPF_EVENT] = {"BPF_EVENT"},
	[PERF_CGROUP] = {"CGROUP", {"id"}},
	[PERF_TEXT_POKE] = {"TEXT_POKE"},
	[PERF_AUX_OUTPUT_HW_ID] = {"AUX_OUTPUT_HW_ID", {"hw_id"}},
	[PERF_CALLCHAIN_DEFERRED] = {"CALLCHAIN_DEFERRED", {"cookie", "frames"}},
};

const char *perf_record_name(uint32_t type)
{
	return type < ARRAY_LENGTH(records) ? records[type].name : NULL;
}

static void add_flag(struct field_list *list, const char *name, bool value)
{
	field_list_add_text(list, name, bytes_of_string(value ? "true" : "false"));
}

static void list_map(struct field_list *list, const struct perf_map *map)
{
	field_list_add_text(list, "file", map->path);
	field_list_add_address(list, "base", map->start);
	field_list_add_number(list, "size", map->size);
	field_list_add_number(list, "offset", map->offset);
	add_flag(list, "executable", map->executable);
	if (map->build_id.size)
		buffer_append_hex(field_list_open(list, BYTES_LITERAL("build_id"), FIELD_TEXT),
				  map->build_id);
}

static void list_task(struct field_list *list, struct perf_record record,
		      const struct perf_task *task)
{
	if (record.type == PERF_COMM) {
		field_list_add_text(list, "name", task->name);
		add_flag(list, "exec", record.misc & PERF_MISC_COMM_EXEC);
	} else {
		field_list_add_number(list, "parent_pid", task->parent_pid);
		field_list_add_number(list, "parent_tid", task->parent_tid);
	}
}

static void list_kernel_symbol(struct field_list *list, const struct perf_kernel_symbol *symbol)
{
	field_list_add_text(list, "name", symbol->name);
	field_list_add_address(list, "base", symbol->start);
	field_list_add_number(list, "size", symbol->size);
	add_flag(list, "removed", symbol->removed);
}

static void list_switch(struct field_list *list, struct perf_record record)
{
	bool out = record.misc & PERF_MISC_SWITCH_OUT;
	field_list_add_text(list, "direction", bytes_of_string(out ? "out" : "in"));
	if (out)
		add_flag(list, "preempted", record.misc & PERF_MISC_SWITCH_PREEMPTED);
	if (record.body.size >= 8) {
		field_list_add_number(list, "other_pid", load_le32(record.body.data));
		field_list_add_number(list, "other_tid", load_le32(record.body.data + 4));
	}
}

static void list_numbers(struct field_list *list, struct perf_record record)
{
	struct cursor cursor = cursor_over(record.body);
	for (size_t i = 0; perf_record_name(record.type) && i < ARRAY_LENGTH(records->numbers);
	     i++) {
		const char *name = records[record.type].numbers[i];
		if (name && cursor_left(&cursor) >= 8)
			field_list_add_number(list, name, cursor_le64(&cursor));
	}
	if (record.type == PERF_CGROUP)
		field_list_add_text(list, "path", perf_text(cursor_rest(&cursor)));
	else
		field_list_add_payload(list, cursor_rest(&cursor));
}

void perf_list_record_fields(struct field_list *list, struct perf_record record)
{
	struct perf_map map;
	struct perf_task task;
	struct perf_kernel_symbol symbol;
	uint32_t type = record.type;
	if ((type == PERF_MMAP || type == PERF_MMAP2) && perf_parse_map(record, &map))
		list_map(list, &map);
	else if ((type == PERF_COMM || type == PERF_FORK || type == PERF_EXIT) &&
		 perf_parse_task(record, &task))
		list_task(list, record, &task);
	else if (type == PERF_KSYMBOL && perf_parse_kernel_symbol(record, &symbol))
		list_kernel_symbol(list, &symbol);
	else if (type == PERF_SWITCH || type == PERF_SWITCH_CPU_WIDE)
		list_switch(list, record);
	else
		list_numbers(list, record);
}

static void list_tracepoint_field(struct field_list *list, const struct perf_field *field,
				  struct bytes payload)
{
	struct bytes value, name = bytes_of_string(field->name);
	uint64_t number;
	if (!perf_field_bytes(field, payload, &value))
		return;
	if (field->is_text)
		field_list_add_text(list, field->name, perf_text(value));
	else if (!perf_field_number(field, payload, &number))
		buffer_append_hex(field_list_open(list, name, FIELD_TEXT), value);
	else if (field->is_pointer)
		field_list_add_address(list, field->name, number);
	else if (field->is_signed)
		buffer_printf(field_list_open(list, name, FIELD_NUMBER), "%" PRId64,
			      (int64_t)number);
	else
		field_list_add_number(list, field->name, number);
}

void perf_list_sample_fields(struct field_list *list, const struct perf_sample *sample,
			     const struct perf_tracepoint *tracepoint)
{
	if (tracepoint) {
		VECTOR_FOR_EACH(field, &tracepoint->fields)
			list_tracepoint_field(list, field, sample->raw);
		return;
	}
	field_list_add_address(list, "ip", sample->ip);
	field_list_add_number(list, "period", sample->period);
	if (sample->address)
		field_list_add_address(list, "address", sample->address);
	field_list_add_payload(list, sample->raw);
}
