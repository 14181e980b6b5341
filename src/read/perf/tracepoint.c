#include "read/perf/tracepoint.h"

#include "base/cursor.h"
#include "base/text.h"

// Far above any kernel's, and it bounds the work for each record.
enum { MOST_FIELDS = 256 };

void perf_tracepoints_deinit(struct perf_tracepoints *tracepoints)
{
	VECTOR_FOR_EACH(tracepoint, &tracepoints->list)
		vector_deinit(&tracepoint->fields);
	vector_deinit(&tracepoints->list);
	map_deinit(&tracepoints->index_of_id);
}

// The number in the next `KEY:NUMBER;` of `line`, or 0.
static uint32_t take_attribute(struct bytes *line)
{
	struct bytes value = text_split(line, ';');
	text_split(&value, ':');
	uint64_t number;
	return text_parse_decimal(text_trim(value), &number) && number <= UINT16_MAX
		       ? (uint32_t)number
		       : 0;
}

// `line` is like `char prev_comm[16]; offset:8; size:16; signed:0;`.
static struct symfold_error *add_field(struct perf_tracepoint *tracepoint, struct bytes line,
				       struct trace *trace)
{
	struct bytes declaration = text_trim(text_split(&line, ';'));
	struct perf_field field = {0};
	field.offset = take_attribute(&line);
	field.size = take_attribute(&line);
	field.is_signed = take_attribute(&line);

	size_t bracket = bytes_find(declaration, '[');
	field.is_array = bracket < declaration.size;
	if (bytes_ends_with(declaration, "]"))
		declaration = bytes_head(declaration, bracket);
	size_t name_start = declaration.size;
	while (name_start && !strchr(" *]", declaration.data[name_start - 1]))
		name_start--;
	struct bytes type = bytes_head(declaration, name_start);
	struct bytes name = bytes_skip(declaration, name_start);
	if (!name.size || bytes_starts_with(name, "common_") ||
	    tracepoint->fields.count == MOST_FIELDS)
		return NULL;

	if (bytes_starts_with(type, "__data_loc"))
		field.place = PERF_FIELD_DATA_LOC;
	else if (bytes_starts_with(type, "__rel_loc"))
		field.place = PERF_FIELD_REL_LOC;
	field.is_pointer = bytes_find(type, '*') < type.size;
	field.is_text = field.is_array && !field.is_pointer &&
			memmem(type.data, type.size, "char", 4) &&
			!memmem(type.data, type.size, "unsigned", 8);
	TRY(trace_keep_text(trace, name, &field.name));
	return vector_push(&tracepoint->fields, field);
}

// The print format holds pairs like `{ 0x00000002, "D" }`.
static void read_state_letters(struct perf_tracepoint *tracepoint, struct bytes format)
{
	char letters[PERF_TASK_STATES] = {0};
	while (format.size) {
		struct bytes pair = text_split(&format, '{');
		struct bytes number = text_trim(text_split(&pair, ','));
		struct bytes letter = text_trim(pair);
		uint64_t bit;
		bool parsed = bytes_starts_with(number, "0x") ? text_parse_hex(number, &bit)
							      : text_parse_decimal(number, &bit);
		if (parsed && __builtin_popcountll(bit) == 1 && bit >> PERF_TASK_STATES == 0 &&
		    letter.size >= 2 && letter.data[0] == '"')
			letters[__builtin_ctzll(bit)] = (char)letter.data[1];
	}
	if (letters[0])
		memcpy(tracepoint->state_letters, letters, sizeof(letters));
}

static void assign_role(struct perf_tracepoint *tracepoint)
{
	if (!strcmp(tracepoint->name, "sched:sched_switch"))
		tracepoint->role = PERF_SCHED_SWITCH;
	else if (!strcmp(tracepoint->name, "sched:sched_waking"))
		tracepoint->role = PERF_SCHED_WAKING;
	else if (bytes_starts_with(bytes_of_string(tracepoint->name), "sched:sched_wakeup"))
		tracepoint->role = PERF_SCHED_WAKEUP;
}

static struct symfold_error *add_tracepoint(struct perf_tracepoints *tracepoints,
					    struct bytes system, struct bytes block,
					    struct trace *trace)
{
	TRY(vector_push(&tracepoints->list,
			(struct perf_tracepoint){.name = "", .state_letters = "SDTtXZPI"}));
	struct perf_tracepoint *tracepoint = vector_last(&tracepoints->list);
	struct bytes event = BYTES_LITERAL("");
	while (block.size) {
		struct bytes value = text_split(&block, '\n');
		struct bytes key = text_trim(text_split(&value, ':'));
		uint64_t id;
		if (bytes_is(key, "name"))
			event = text_trim(value);
		else if (bytes_is(key, "ID") && text_parse_decimal(text_trim(value), &id))
			TRY(map_set(&tracepoints->index_of_id, id, tracepoints->list.count - 1));
		else if (bytes_is(key, "field"))
			TRY(add_field(tracepoint, value, trace));
		else if (bytes_is(key, "print fmt"))
			read_state_letters(tracepoint, value);
	}
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	buffer_printf(&name, "%.*s:%.*s", BYTES_FORMAT(bytes_head(system, UINT8_MAX)),
		      BYTES_FORMAT(bytes_head(event, UINT8_MAX)));
	TRY(buffer_check(&name));
	TRY(trace_keep_text(trace, buffer_bytes(&name), &tracepoint->name));
	assign_role(tracepoint);
	return NULL;
}

static struct bytes take_block(struct cursor *cursor)
{
	uint64_t size = cursor_le64(cursor);
	return cursor_bytes(cursor, size);
}

static struct symfold_error *add_system(struct perf_tracepoints *tracepoints, struct bytes system,
					struct cursor *cursor, struct trace *trace)
{
	for (uint32_t count = cursor_le32(cursor); count && !cursor_failed(cursor); count--) {
		struct bytes block = take_block(cursor);
		if (block.size)
			TRY(add_tracepoint(tracepoints, system, block, trace));
	}
	return NULL;
}

struct symfold_error *perf_tracepoints_parse(struct perf_tracepoints *tracepoints,
					     struct bytes tracing_data, struct trace *trace)
{
	struct cursor cursor = cursor_over(tracing_data);
	if (!bytes_is(cursor_bytes(&cursor, 10), "\027\010\104tracing"))
		cursor_fail(&cursor);
	cursor_cstring(&cursor); // version
	cursor_skip(&cursor, 6); // byte order, size of long, page size
	for (int header = 0; header < 2; header++) {
		cursor_cstring(&cursor);
		take_block(&cursor);
	}
	TRY(add_system(tracepoints, BYTES_LITERAL("ftrace"), &cursor, trace));
	for (uint32_t count = cursor_le32(&cursor); count && !cursor_failed(&cursor); count--) {
		struct bytes system = cursor_cstring(&cursor);
		TRY(add_system(tracepoints, system, &cursor, trace));
	}
	if (cursor_failed(&cursor))
		trace_report_damage(trace, "the tracepoint formats are damaged at their byte %zu",
				    cursor.offset);
	return NULL;
}

bool perf_field_bytes(const struct perf_field *field, struct bytes payload, struct bytes *out)
{
	if (!bytes_slice(payload, field->offset, field->size, out))
		return false;
	if (field->place == PERF_FIELD_FIXED)
		return true;
	if (out->size != 4)
		return false;
	uint32_t base = field->place == PERF_FIELD_REL_LOC ? field->offset + 4 : 0;
	return bytes_slice(payload, base + load_le16(out->data), load_le16(out->data + 2), out);
}

bool perf_field_number(const struct perf_field *field, struct bytes payload, uint64_t *out)
{
	struct bytes value;
	if (field->is_array || !perf_field_bytes(field, payload, &value) || !value.size ||
	    value.size > 8)
		return false;
	uint8_t extended[8];
	memset(extended, field->is_signed && value.data[value.size - 1] & 0x80 ? 0xff : 0, 8);
	memcpy(extended, value.data, value.size);
	*out = load_le64(extended);
	return true;
}

bool perf_tracepoint_number(const struct perf_tracepoint *tracepoint, const char *field_name,
			    struct bytes payload, uint64_t *out)
{
	VECTOR_FOR_EACH(field, &tracepoint->fields) {
		if (!strcmp(field->name, field_name))
			return perf_field_number(field, payload, out);
	}
	return false;
}
