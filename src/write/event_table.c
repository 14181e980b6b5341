#include "write/event_table.h"

#include "write/coverage.h"

// JSON has the fields as an object instead of the last column.
static const struct report_column record_columns[] = {
	{"time_ms", "Time (ms)"}, {"process", "Process"}, {"pid", "PID"},	{"tid", "TID"},
	{"cpu", "CPU"},		  {"type", "Event"},	  {"fields", "Fields"},
};

static const struct report_column image_columns[] = {
	{"time_ms", "Time (ms)"}, {"process", "Process"}, {"pid", "PID"},
	{"action", "Action"},	  {"base", "Base"},	  {"size", "Size", .spare_rank = 1},
	{"file", "File"},	  {"id", NULL},
};

void event_table_deinit(struct event_table *table)
{
	buffer_deinit(&table->text);
}

void event_table_begin(struct event_table *table, const struct event_query *query,
		       size_t trace_count)
{
	bool images = event_query_wants_images(query);
	size_t count = images ? ARRAY_LENGTH(image_columns)
			      : ARRAY_LENGTH(record_columns) -
					(report_format(table->report) == REPORT_JSON);
	table->columns[0] = trace_column(trace_count);
	memcpy(table->columns + 1, images ? image_columns : record_columns,
	       count * sizeof(*table->columns));
	report_begin_table(table->report,
			   (struct report_table){"events", .columns = table->columns, 1 + count});
}

static void write_image(struct event_table *table, const struct listed_event *listed)
{
	static const char *const actions[ACTION_RENAME + 1] = {
		[ACTION_START] = "load", [ACTION_END] = "unload", [ACTION_RUNDOWN] = "present"};
	const struct event *event = listed->event;
	const struct module *module = listed->module;
	struct bytes file = event->assembly.name;
	if (module) {
		identity_append(&table->text, &module->id);
		file = bytes_of_string(*module->path ? module->path : module->name);
	}
	REPORT_ROW(table->report, value_id(listed->trace), value_ms(event->time_ns),
		   value_optional_text(event->in_kernel ? "(kernel)" : listed->process),
		   value_id(event->pid), value_text(actions[event->action]),
		   module ? value_address(event->image.start) : value_null(),
		   module ? value_count(event->image.size) : value_null(), value_bytes(file),
		   value_optional_text(buffer_string(&table->text)));
}

static void write_json_details(struct event_table *table, struct json *json,
			       const struct event *event)
{
	json_begin_object(json, "fields");
	for (size_t i = 0; i < event->record.field_count; i++) {
		const struct event_field *field = &event->record.fields[i];
		// One buffer holds both strings.
		buffer_clear(&table->text);
		buffer_append(&table->text, field->name);
		buffer_append_char(&table->text, '\0');
		buffer_append(&table->text, field->value);
		if (table->text.failed)
			break;
		const char *name = buffer_string(&table->text);
		if (field->form == FIELD_NUMBER && field->value.size)
			json_raw(json, name, name + field->name.size + 1);
		else
			json_bytes(json, name, field->value);
	}
	json_end_object(json);
	if (!event->stack.depth || !event->stack.addresses)
		return;
	json_begin_array(json, "stack");
	for (size_t i = 0; i < event->stack.depth; i++)
		value_write_json(json, NULL, value_address(event->stack.addresses[i]));
	json_end_array(json);
}

static void append_fields(struct buffer *text, const struct record_event *record)
{
	for (size_t i = 0; i < record->field_count; i++) {
		struct bytes value = record->fields[i].value;
		const char *quote = !value.size || bytes_find(value, ' ') < value.size ? "\"" : "";
		buffer_append_string(text, i ? " " : "");
		buffer_append(text, record->fields[i].name);
		buffer_append_char(text, '=');
		buffer_append_string(text, quote);
		buffer_append(text, value);
		buffer_append_string(text, quote);
	}
}

static void write_record(struct event_table *table, const struct listed_event *listed)
{
	const struct event *event = listed->event;
	if (!report_json(table->report))
		append_fields(&table->text, &event->record);
	const struct value values[] = {
		value_id(listed->trace),
		value_ms(event->time_ns),
		value_optional_text(listed->process),
		value_id(event->pid),
		value_id(event->tid),
		value_id(event->cpu),
		value_text(listed->type),
		value_bytes(buffer_bytes(&table->text)),
	};
	struct json *json = report_begin_row(table->report, values);
	if (json)
		write_json_details(table, json, event);
	report_end_row(table->report);
}

struct symfold_error *event_table_add(void *context, const struct listed_event *listed)
{
	struct event_table *table = context;
	buffer_clear(&table->text);
	(listed->event->kind == EVENT_RECORD ? write_record : write_image)(table, listed);
	TRY(buffer_check(&table->text));
	return report_check(table->report);
}

void event_table_end(struct event_table *table, const struct event_list *list)
{
	struct report *report = table->report;
	report_end_table(report);
	report_field(report, "cut", NULL, value_bool(list->was_cut));
	const struct coverage *coverage = &list->coverage;
	report_field(report, "events_lost", coverage->events_lost ? "Events lost" : NULL,
		     value_count(coverage->events_lost));
	report_field(report, "buffers_lost", coverage->buffers_lost ? "Buffers lost" : NULL,
		     value_count(coverage->buffers_lost));
	report_field(report, "damaged", NULL, value_bool(coverage->damaged));
	struct json *json = report_json(report);
	bool any_missing = false;
	for (size_t i = 0; json && i < list->type_found.count && !list->was_cut; i++) {
		if (list->type_found.items[i])
			continue;
		if (!any_missing)
			json_begin_array(json, "missing_events");
		any_missing = true;
		json_string(json, NULL, list->query->types.items[i]);
	}
	if (any_missing)
		json_end_array(json);
}
