#include "write/annotation.h"

#include <inttypes.h>

#include "write/annotation_text.h"
#include "write/sheet.h"
#include "write/view_report.h"

struct data_writer {
	const struct annotation *annotation;
	const struct annotated_function *function;
	bool is_for_page;
	struct json *json;
	struct buffer text, escaped;
};

static void data_writer_deinit(struct data_writer *writer)
{
	buffer_deinit(&writer->text);
	buffer_deinit(&writer->escaped);
}

static struct value line_value(struct source_position position)
{
	return value_id(position.line ?: NO_ID);
}

static struct value file_value(const struct annotation *annotation, struct source_position position)
{
	return value_text(source_files_path(&annotation->sources, position.file));
}

static struct value module_value(const struct annotated_function *function)
{
	return function->module.size ? value_bytes(function->module) : value_null();
}

static struct value address_value(const struct instruction *instruction)
{
	return instruction->text || instruction->address ? value_address(instruction->address)
							 : value_null();
}

// It lasts until the writer's text is next used.
static struct value instruction_value(struct data_writer *writer,
				      const struct instruction *instruction)
{
	buffer_clear(&writer->text);
	buffer_append_string(&writer->text, instruction->text ?: "");
	if (instruction->target_name && instruction->target_offset)
		buffer_printf(&writer->text, " <%s+0x%" PRIx64 ">", instruction->target_name,
			      instruction->target_offset);
	else if (instruction->target_name)
		buffer_printf(&writer->text, " <%s>", instruction->target_name);
	return instruction->text ? value_bytes(buffer_bytes(&writer->text)) : value_null();
}

static bool is_listed(const struct data_writer *writer, const struct annotated_line *line)
{
	return writer->is_for_page || writer->annotation->options.shows_all ||
	       line->cost.last_row_plus_one;
}

// Unlike any other text, source keeps its tabs.
static void write_source_text(struct data_writer *writer, struct source_position position)
{
	buffer_clear(&writer->text);
	if (!source_files_append_line(&writer->annotation->sources, position.file, position.line,
				      &writer->text)) {
		json_string(writer->json, "text", NULL);
		return;
	}
	buffer_clear(&writer->escaped);
	buffer_append_char(&writer->escaped, '"');
	for (const char *at = buffer_string(&writer->text); *at; at++) {
		if (strchr("\"\\\t", *at))
			buffer_append_char(&writer->escaped, '\\');
		buffer_append_char(&writer->escaped, (char)(*at == '\t' ? 't' : *at));
	}
	buffer_append_char(&writer->escaped, '"');
	json_raw(writer->json, "text", buffer_string(&writer->escaped));
}

static void write_position(struct data_writer *writer, struct source_position position)
{
	value_write_json(writer->json, "file", file_value(writer->annotation, position));
	value_write_json(writer->json, "line", line_value(position));
}

static void write_weights(struct data_writer *writer, const struct cost *cost)
{
	const struct view *view = writer->annotation->view;
	value_write_json(writer->json, "exclusive", view_report_weight(view, cost->exclusive));
	value_write_json(writer->json, "inclusive", view_report_weight(view, cost->inclusive));
	value_write_json(writer->json, "self", view_report_weight(view, cost->self));
}

static void write_cost(struct data_writer *writer, const struct cost *cost)
{
	const struct view *view = writer->annotation->view;
	struct json *json = writer->json;
	write_weights(writer, cost);
	if (writer->is_for_page) {
		value_write_json(json, "heat", value_real(cost->heat, 3));
		json_bool(json, "hot", cost->is_shown);
		json_u64(json, "hot_calls", cost->shown_callee_count);
	}
	json_begin_array(json, "calls");
	VECTOR_FOR_EACH(callee, &cost->callees) {
		json_begin_object(json, NULL);
		json_bytes(json, "name", view->names[callee->name]);
		json_bool(json, "inlined", callee->is_inlined);
		value_write_json(json, "weight", view_report_weight(view, callee->weight));
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_lines(struct data_writer *writer)
{
	struct json *json = writer->json;
	json_begin_array(json, "lines");
	VECTOR_FOR_EACH(line, &writer->function->lines) {
		if (!is_listed(writer, line))
			continue;
		json_begin_object(json, NULL);
		write_position(writer, line->position);
		write_source_text(writer, line->position);
		write_cost(writer, &line->cost);
		json_end_object(json);
	}
	json_end_array(json);

	uint32_t last = NO_ID;
	json_begin_array(json, "files");
	VECTOR_FOR_EACH(line, &writer->function->lines) {
		if (line->position.file == last || line->position.file == NO_ID)
			continue;
		last = line->position.file;
		const struct annotated_file *file = &writer->annotation->sources.list.items[last];
		json_begin_object(json, NULL);
		json_string(json, "file", file->path);
		json_string(json, "reason", file->problem);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_instruction(struct data_writer *writer, const struct instruction *instruction)
{
	struct json *json = writer->json;
	const struct decoded *decoded = &instruction->decoded;
	json_begin_object(json, NULL);
	value_write_json(json, "address", address_value(instruction));
	value_write_json(json, "text", instruction_value(writer, instruction));
	write_position(writer, instruction->position);
	write_cost(writer, &instruction->cost);
	json_u64(json, "part", instruction->body);
	json_u64(json, "loop_depth", instruction->loop_depth);
	if (decoded->has_target && !decoded->is_indirect)
		value_write_json(json, "target", value_address(decoded->target));
	if (instruction->target_name)
		json_string(json, "target_function", instruction->target_name);
	json_begin_array(json, "inlined");
	for (size_t i = 0; i < instruction->inlined_count; i++) {
		const struct inlined_call *call =
			&writer->function->inlined.items[instruction->first_inlined + i];
		json_begin_object(json, NULL);
		json_string(json, "name", call->function);
		write_position(writer, call->position);
		if (writer->is_for_page)
			write_source_text(writer, call->position);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_instructions(struct data_writer *writer)
{
	struct json *json = writer->json;
	json_begin_array(json, "instructions");
	VECTOR_FOR_EACH(instruction, &writer->function->instructions)
		write_instruction(writer, instruction);
	json_end_array(json);
	json_begin_array(json, "parts");
	VECTOR_FOR_EACH(body, &writer->function->bodies) {
		json_begin_object(json, NULL);
		json_string(json, "module", body->module);
		json_string(json, "inlined_into", body->host);
		json_string(json, "reason", body->problem);
		json_end_object(json);
	}
	json_end_array(json);
}

struct symfold_error *annotation_write_function(const struct annotation *annotation,
						const struct annotated_function *function,
						bool is_for_page, struct json *json)
{
	SCOPED_VALUE(data_writer_deinit)
	struct data_writer writer = {annotation, function, is_for_page, json};
	json_bytes(json, "name", annotation->view->names[function->name]);
	value_write_json(json, "module", module_value(function));
	json_bool(json, "inlined", function->is_inlined);
	write_weights(&writer, &function->cost);
	write_lines(&writer);
	if (annotation->options.with_instructions)
		write_instructions(&writer);
	return buffer_check(&writer.text) ?: buffer_check(&writer.escaped);
}

static struct symfold_error *write_json(const struct annotation *annotation, struct json *json)
{
	json_u64(json, "functions_omitted", annotation->omitted_count);
	json_begin_array(json, "functions");
	VECTOR_FOR_EACH(function, &annotation->functions) {
		json_begin_object(json, NULL);
		TRY(annotation_write_function(annotation, function, false, json));
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

static void write_csv_row(const struct data_writer *writer, struct report *report,
			  struct value address, struct source_position position,
			  const struct cost *cost, struct value text)
{
	const struct view *view = writer->annotation->view;
	REPORT_ROW(report, value_bytes(view->names[writer->function->name]),
		   module_value(writer->function), address,
		   file_value(writer->annotation, position), line_value(position),
		   view_report_weight(view, cost->exclusive),
		   view_report_weight(view, cost->inclusive), text);
}

static void write_csv_lines(struct data_writer *writer, struct report *report)
{
	VECTOR_FOR_EACH(line, &writer->function->lines) {
		buffer_clear(&writer->text);
		if (!is_listed(writer, line))
			continue;
		sheet_append_source(writer->annotation, line->position, &writer->text);
		write_csv_row(writer, report, value_null(), line->position, &line->cost,
			      value_bytes(buffer_bytes(&writer->text)));
	}
}

// CSV holds one table: the instructions if they were asked for, and otherwise the lines.
static struct symfold_error *write_csv(const struct annotation *annotation, struct report *report)
{
	bool has_addresses = annotation->options.with_instructions;
	const struct report_column columns[] = {
		{"function"},  {"module"}, {has_addresses ? "address" : NULL},
		{"file"},      {"line"},   {"exclusive"},
		{"inclusive"}, {"text"},
	};
	SCOPED_VALUE(data_writer_deinit) struct data_writer writer = {annotation};
	report_begin_table(report, (struct report_table){REPORT_COLUMNS(columns)});
	VECTOR_FOR_EACH(function, &annotation->functions) {
		writer.function = function;
		if (!has_addresses)
			write_csv_lines(&writer, report);
		VECTOR_FOR_EACH(instruction, &function->instructions)
			write_csv_row(&writer, report, address_value(instruction),
				      instruction->position, &instruction->cost,
				      instruction_value(&writer, instruction));
	}
	report_end_table(report);
	return buffer_check(&writer.text);
}

struct symfold_error *annotation_write(const struct annotation *annotation,
				       enum report_format format, bool has_color,
				       struct output *output)
{
	SCOPED(report_destroy) struct report *report = NULL;
	TRY(report_create(output, format, &report));
	view_report_describe(report, annotation->view);
	if (format == REPORT_JSON)
		TRY(write_json(annotation, report_json(report)));
	if (format == REPORT_CSV)
		TRY(write_csv(annotation, report));
	TRY(report_finish(report));
	return format == REPORT_TEXT ? annotation_text_write(annotation, has_color, output) : NULL;
}
