#include "write/annotation_text.h"

#include <stdio.h>

#include "base/display.h"
#include "write/annotation_asm.h"
#include "write/view_report.h"

static void put_line(struct sheet *sheet, const struct annotated_line *line)
{
	char number[16] = "?";
	if (line->position.line)
		snprintf(number, sizeof(number), "%u", line->position.line);
	sheet_put_figures(sheet, &line->cost, sheet_style_of(&line->cost));
	sheet_put_label(sheet, number);
	buffer_append_string(&sheet->text, line->position.line ? "  " : "  (code without a line)");
	sheet_append_source(sheet->annotation, line->position, &sheet->text);
	size_t indent = strspn(buffer_string(&sheet->text), " ");
	bool is_blank = indent == buffer_size(&sheet->text);
	sheet_end_row(sheet, line->cost.heat >= 0.5 ? STYLE_STRONG
			     : line->cost.inclusive ? STYLE_PLAIN
						    : STYLE_FAINT);
	sheet_put_callees(sheet, &line->cost, NULL, is_blank ? 0 : (int)indent);
}

static void put_file(struct sheet *sheet, const struct annotated_line *lines, size_t count)
{
	uint32_t id = lines->position.file;
	const struct annotated_file *file =
		id == NO_ID ? NULL : &sheet->annotation->sources.list.items[id];
	bool has_weight = false;
	for (size_t i = 0; i < count; i++)
		has_weight |= lines[i].cost.inclusive || lines[i].cost.is_shown;
	if (!has_weight)
		return;
	if (file && file->problem) {
		output_char(sheet->output, '\n');
		sheet_put_problem(sheet, "No source text", file->problem);
	}
	sheet_put_headings(sheet, "Line");
	sheet_append_path(sheet, bytes_of_string(file ? file->path : "no source file is known"));
	sheet_end_row(sheet, STYLE_STRONG);
	struct fold fold = {0};
	for (const struct annotated_line *line = lines; line < lines + count; line++) {
		if (sheet_folds_away(&fold, &line->cost))
			continue;
		// Without the text, where the other lines lie tells nothing.
		if (file && !file->problem)
			sheet_put_fold(sheet, &fold, "line");
		put_line(sheet, line);
	}
	sheet_put_fold(sheet, &fold, "line");
}

static void put_lines(struct sheet *sheet)
{
	const struct annotated_line *lines = sheet->function->lines.items;
	size_t count = sheet->function->lines.count;
	sheet->loop_width = 0;
	sheet->label_width = (int)strlen("Line");
	for (size_t i = 0; i < count; i++)
		sheet->label_width =
			MAX_OF(sheet->label_width, snprintf(NULL, 0, "%u", lines[i].position.line));
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && lines[end].position.file == lines[first].position.file)
			end++;
		put_file(sheet, lines + first, end - first);
	}
}

static void append_total(struct sheet *sheet, const char *what, uint64_t weight)
{
	buffer_printf(&sheet->text, "%s ", what);
	sheet_append_weight(sheet, weight);
	buffer_printf(&sheet->text, " %s (", view_report_unit_for_people(sheet->view));
	value_append(&sheet->text, view_report_share(sheet->view, weight), true);
	buffer_append_char(&sheet->text, ')');
}

static void put_function(struct sheet *sheet)
{
	const struct annotated_function *function = sheet->function;
	output_string(sheet->output,
		      function == sheet->annotation->functions.items ? "\n" : "\n\n");
	sheet_append_name(sheet, sheet->view->names[function->name],
			  strlen("  inlined in ") + display_width(function->module));
	sheet_put(sheet, STYLE_STRONG);
	if (function->module.size)
		buffer_printf(&sheet->text, "  %s %.*s", function->is_inlined ? "inlined in" : "in",
			      BYTES_FORMAT(function->module));
	sheet_end_row(sheet, STYLE_PLAIN);
	append_total(sheet, "Exclusive", function->cost.exclusive);
	append_total(sheet, ", inclusive", function->cost.inclusive);
	sheet_end_row(sheet, STYLE_PLAIN);

	sheet_append_weight(sheet, function->cost.inclusive);
	sheet->weight_width = (int)MAX_OF(buffer_size(&sheet->text),
					  strlen(view_report_heading(sheet->view, "Excl").text));
	buffer_clear(&sheet->text);
	put_lines(sheet);
	annotation_asm_put(sheet);
}

struct symfold_error *annotation_text_write(const struct annotation *annotation, bool has_color,
					    struct output *output)
{
	SCOPED_VALUE(sheet_deinit)
	struct sheet sheet = {annotation, annotation->view, .output = output,
			      .has_color = has_color, .most_width = output_columns(output)};
	VECTOR_FOR_EACH(function, &annotation->functions) {
		sheet.function = function;
		put_function(&sheet);
		TRY(buffer_check(&sheet.text) ?: output_check(output));
	}
	if (annotation->omitted_count) {
		output_char(output, '\n');
		buffer_printf(&sheet.text, "(%zu more %s; --function chooses one, and -n how many)",
			      annotation->omitted_count,
			      annotation->omitted_count == 1 ? "function" : "functions");
		sheet_put_wrapped(&sheet, STYLE_FAINT);
	}
	return buffer_check(&sheet.text);
}
