#include "write/report.h"

#include "base/display.h"
#include "base/text.h"
#include "write/text_grid.h"

struct report {
	struct output *output;
	enum report_format format;
	struct report_table table;
	struct buffer scratch;

	struct json json;

	// Text: the open table, or the current run of fields.
	struct text_grid grid;
	size_t rows;
	bool wrote_text, after_table;

	struct buffer csv_fields;
	bool csv_has_table, csv_table_is_open;
};

struct symfold_error *report_create(struct output *output, enum report_format format,
				    struct report **out)
{
	TRY(ALLOCATE(*out, 1));
	**out = (struct report){.output = output,
				.format = format,
				.json = {output},
				.grid = {output, output_columns(output)}};
	if (format == REPORT_JSON)
		json_begin_object(&(*out)->json, NULL);
	return NULL;
}

void report_destroy(struct report *report)
{
	if (!report)
		return;
	text_grid_deinit(&report->grid);
	buffer_deinit(&report->scratch);
	buffer_deinit(&report->csv_fields);
	free(report);
}

enum report_format report_format(const struct report *report)
{
	return report->format;
}

size_t report_width(const struct report *report)
{
	return report->grid.most_width;
}

struct json *report_json(struct report *report)
{
	return report->format == REPORT_JSON ? &report->json : NULL;
}

struct symfold_error *report_check(const struct report *report)
{
	if (report->scratch.failed || report->csv_fields.failed || report->grid.failed)
		return error_no_memory();
	return output_check(report->output);
}

struct symfold_error *report_finish(struct report *report)
{
	text_grid_end(&report->grid);
	if (report->format == REPORT_JSON)
		json_end_object(&report->json);
	if (report->format == REPORT_CSV && !report->csv_has_table) {
		output_string(report->output, "key,value\n");
		output_write(report->output, buffer_bytes(&report->csv_fields));
	}
	return report_check(report);
}

static struct bytes spell(struct report *report, struct value value)
{
	buffer_clear(&report->scratch);
	value_append(&report->scratch, value, report->format == REPORT_TEXT);
	return buffer_bytes(&report->scratch);
}

static void append_csv_cell(struct report *report, struct buffer *line, struct value value)
{
	struct bytes text = spell(report, value);
	struct bytes visible = text_trim(text);
	// A spreadsheet would run these as formulas; a leading apostrophe keeps them text.
	bool formula = value.kind == VALUE_TEXT && visible.size && strchr("=+-@", visible.data[0]);
	bool quoted = value.kind == VALUE_TEXT && strpbrk(buffer_string(&report->scratch), "\",;");
	buffer_append_string(line, quoted ? "\"" : "");
	buffer_append_string(line, formula ? "'" : "");
	for (size_t quote; (quote = bytes_find(text, '"')) < text.size;) {
		buffer_append(line, bytes_head(text, quote + 1));
		buffer_append_char(line, '"');
		text = bytes_skip(text, quote + 1);
	}
	buffer_append(line, text);
	buffer_append_string(line, quoted ? "\"" : "");
}

// With no values, writes the header.
static void write_csv_row(struct report *report, const struct value *values)
{
	// Fields are not written once there is a table, so their buffer is free.
	struct buffer *line = &report->csv_fields;
	buffer_clear(line);
	const char *separator = "";
	for (size_t i = 0; i < report->table.column_count; i++) {
		const char *key = report->table.columns[i].key;
		if (!key)
			continue;
		buffer_append_string(line, separator);
		append_csv_cell(report, line, values ? values[i] : value_text(key));
		separator = ",";
	}
	buffer_append_char(line, '\n');
	output_write(report->output, buffer_bytes(line));
}

static void start_text(struct report *report)
{
	if (report->after_table)
		output_char(report->output, '\n');
	report->after_table = false;
	report->wrote_text = true;
}

void report_field(struct report *report, const char *key, const char *label, struct value value)
{
	if (report->format == REPORT_JSON && key) {
		value_write_json(&report->json, key, value);
	} else if (report->format == REPORT_CSV && key) {
		buffer_printf(&report->csv_fields, "%s,", key);
		append_csv_cell(report, &report->csv_fields, value);
		buffer_append_char(&report->csv_fields, '\n');
	} else if (report->format == REPORT_TEXT && label && value.kind != VALUE_NULL) {
		start_text(report);
		buffer_clear(&report->scratch);
		buffer_printf(&report->scratch, "%s:", label);
		text_grid_cell(&report->grid, buffer_bytes(&report->scratch),
			       (struct cell_style){.kind = CELL_RIGID});
		text_grid_cell(&report->grid, spell(report, value), (struct cell_style){0});
		text_grid_end_row(&report->grid);
	}
}

// Further lines are indented a little more than the first.
static void write_wrapped(struct report *report, struct bytes text)
{
	enum { HANGING_INDENT = 2, DEEPEST_INDENT = 20 };
	size_t width = report->grid.most_width ?: SIZE_MAX, indent = 0;
	while (indent < MIN_OF(text.size, DEEPEST_INDENT) && text.data[indent] == ' ')
		indent++;
	text = bytes_skip(text, indent);
	for (size_t blanks = indent;; blanks = indent + HANGING_INDENT) {
		struct bytes line = display_wrap(&text, width - blanks, false);
		output_printf(report->output, "%*s%.*s\n", (int)blanks, "", BYTES_FORMAT(line));
		if (!text.size)
			return;
	}
}

void report_line(struct report *report, const char *format, ...)
{
	if (report->format != REPORT_TEXT)
		return;
	SCOPED_VALUE(buffer_deinit) struct buffer raw = {0};
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&raw, format, arguments);
	va_end(arguments);
	report->scratch.failed |= raw.failed;

	text_grid_end(&report->grid);
	start_text(report);
	write_wrapped(report, spell(report, value_bytes(buffer_bytes(&raw))));
}

void report_built_line(struct report *report, const char *label, const struct buffer *text)
{
	report_line(report, "%s%s", label, buffer_string(text));
	report->scratch.failed |= text->failed;
}

void report_blank_line(struct report *report)
{
	report->after_table = false;
	report_line(report, "%s", "");
}

void report_begin_table(struct report *report, struct report_table table)
{
	text_grid_end(&report->grid);
	report->table = table;
	report->rows = 0;
	if (report->format == REPORT_JSON)
		json_begin_array(&report->json, table.key);
	if (report->format == REPORT_CSV && !table.secondary && !report->csv_has_table) {
		report->csv_has_table = report->csv_table_is_open = true;
		write_csv_row(report, NULL);
	}
}

static struct cell_style style_of(const struct report_column *column, struct value value)
{
	struct cell_style style = {.spare_rank = column->spare_rank,
				   .prefix_size = value.prefix_size,
				   .suffix_size = value.suffix_size};
	if (value_is_number(value))
		style.kind = CELL_NUMBER;
	else if (column->is_rigid || value.kind == VALUE_ADDRESS || value.kind == VALUE_UTC)
		style.kind = CELL_RIGID;
	else if (value.is_name || value.is_path)
		style.kind = value.is_name ? CELL_NAME : CELL_PATH;
	return style;
}

// With no values, writes the headings.
static void write_text_row(struct report *report, const struct value *values)
{
	for (size_t i = 0; i < report->table.column_count; i++) {
		const char *heading = report->table.columns[i].heading;
		struct value value = values ? values[i] : value_text(heading);
		if (heading)
			text_grid_cell(&report->grid, spell(report, value),
				       style_of(&report->table.columns[i], value));
	}
	text_grid_end_row(&report->grid);
}

static void write_text_headings(struct report *report)
{
	if (report->wrote_text)
		report_blank_line(report);
	if (report->table.title)
		report_line(report, "%s", report->table.title);
	start_text(report);
	write_text_row(report, NULL);
}

struct json *report_begin_row(struct report *report, const struct value *values)
{
	if (report->format == REPORT_TEXT) {
		if (!report->rows++)
			write_text_headings(report);
		write_text_row(report, values);
	} else if (report->format == REPORT_JSON) {
		json_begin_object(&report->json, NULL);
		for (size_t i = 0; i < report->table.column_count; i++) {
			if (report->table.columns[i].key)
				value_write_json(&report->json, report->table.columns[i].key,
						 values[i]);
		}
	} else if (report->csv_table_is_open) {
		write_csv_row(report, values);
	}
	return report_json(report);
}

void report_end_row(struct report *report)
{
	if (report->format == REPORT_JSON)
		json_end_object(&report->json);
}

void report_row(struct report *report, const struct value *values)
{
	report_begin_row(report, values);
	report_end_row(report);
}

void report_end_table(struct report *report)
{
	text_grid_end(&report->grid);
	if (buffer_size(&report->grid.left_out))
		report_line(report, "No room for %s; COLUMNS=0 shows all.",
			    buffer_string(&report->grid.left_out));
	buffer_clear(&report->grid.left_out);
	if (report->format == REPORT_JSON)
		json_end_array(&report->json);
	report->after_table |= report->rows > 0;
	report->csv_table_is_open = false;
}
