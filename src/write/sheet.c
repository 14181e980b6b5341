#include "write/sheet.h"

#include "base/text.h"
#include "query/name_label.h"
#include "query/short_name.h"
#include "write/text_grid.h"
#include "write/view_report.h"

enum { TAB_WIDTH = 8, WIDEST_SOURCE = 240 };

void sheet_deinit(struct sheet *sheet)
{
	buffer_deinit(&sheet->text);
}

static void begin_style(struct sheet *sheet, const char *style)
{
	if (sheet->has_color && *style)
		output_printf(sheet->output, "\033[%sm", style);
}

static void end_style(struct sheet *sheet, const char *style)
{
	if (sheet->has_color && *style)
		output_string(sheet->output, "\033[0m");
}

// The columns that are left after the text that was built.
static size_t room_left(const struct sheet *sheet)
{
	size_t used = sheet->used_width + display_width(buffer_bytes(&sheet->text));
	return sheet->most_width ? sheet->most_width - MIN_OF(used, sheet->most_width) : SIZE_MAX;
}

static void cut_at_edge(struct sheet *sheet)
{
	struct bytes text = buffer_bytes(&sheet->text);
	size_t room = sheet->most_width - sheet->used_width, width = display_width(text);
	if (width > room) {
		buffer_truncate(&sheet->text, room ? display_head(text, room - 1).size : 0);
		buffer_append_string(&sheet->text, room ? ELLIPSIS : "");
	}
	sheet->used_width += MIN_OF(width, room);
}

void sheet_put(struct sheet *sheet, const char *style)
{
	if (sheet->most_width)
		cut_at_edge(sheet);
	begin_style(sheet, style);
	output_write(sheet->output, buffer_bytes(&sheet->text));
	end_style(sheet, style);
	buffer_clear(&sheet->text);
}

void sheet_end_row(struct sheet *sheet, const char *style)
{
	size_t size = buffer_size(&sheet->text);
	while (size && buffer_string(&sheet->text)[size - 1] == ' ')
		size--;
	buffer_truncate(&sheet->text, size);
	sheet_put(sheet, style);
	output_char(sheet->output, '\n');
	sheet->used_width = 0;
}

void sheet_put_wrapped(struct sheet *sheet, const char *style)
{
	for (struct bytes rest = buffer_bytes(&sheet->text); rest.size;) {
		begin_style(sheet, style);
		output_write(sheet->output,
			     display_wrap(&rest, sheet->most_width ?: SIZE_MAX, false));
		end_style(sheet, style);
		output_char(sheet->output, '\n');
	}
	buffer_clear(&sheet->text);
}

void sheet_append_name(struct sheet *sheet, struct bytes name, size_t kept)
{
	size_t room = room_left(sheet);
	SCOPED_VALUE(buffer_deinit) struct buffer shortened = {0};
	short_name_append(&shortened, name);
	size_t width = room - MIN_OF(kept, room / 2);
	name_label_append_fitted(&sheet->text, buffer_bytes(&shortened), width ?: 1);
	sheet->text.failed |= shortened.failed;
}

void sheet_append_path(struct sheet *sheet, struct bytes path)
{
	text_grid_append_path(&sheet->text, path, room_left(sheet) ?: 1);
}

void sheet_append_source(const struct annotation *annotation, struct source_position position,
			 struct buffer *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer line = {0};
	source_files_append_line(&annotation->sources, position.file, position.line, &line);
	out->failed |= line.failed;
	size_t column = 0;
	for (struct bytes rest = buffer_bytes(&line); rest.size;) {
		struct bytes character = bytes_head(rest, text_character_length(rest));
		size_t width = *rest.data == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
		if (column >= WIDEST_SOURCE) {
			buffer_append_string(out, ELLIPSIS);
			return;
		}
		if (*rest.data == '\t')
			buffer_printf(out, "%*s", (int)width, "");
		else
			buffer_append(out, character);
		column += width;
		rest = bytes_skip(rest, character.size);
	}
}

void sheet_append_weight(struct sheet *sheet, uint64_t weight)
{
	value_append(&sheet->text, view_report_weight_for_people(sheet->view, weight), true);
}

static void append_weight_cell(struct sheet *sheet, uint64_t weight)
{
	SCOPED_VALUE(buffer_deinit) struct buffer cell = {0};
	if (weight)
		value_append(&cell, view_report_weight_for_people(sheet->view, weight), true);
	buffer_printf(&sheet->text, "  %*s", sheet->weight_width, buffer_string(&cell));
	sheet->text.failed |= cell.failed;
}

const char *sheet_style_of(const struct cost *cost)
{
	return cost->heat >= 0.5 ? STYLE_HOT : cost->heat >= 0.15 ? STYLE_WARM : STYLE_PLAIN;
}

static void append_gutter(struct sheet *sheet, double heat)
{
	static const char *const bars[] = {"▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
	size_t last = ARRAY_LENGTH(bars) - 1;
	if (sheet->has_color)
		buffer_append_string(&sheet->text,
				     heat > 0 ? bars[(size_t)(heat * (double)last)] : " ");
}

void sheet_put_figures(struct sheet *sheet, const struct cost *cost, const char *style)
{
	append_gutter(sheet, cost->heat);
	if (cost->inclusive)
		buffer_printf(&sheet->text, "%*.1f%%", SHARE_WIDTH - 1,
			      100 * (double)cost->inclusive /
				      (double)sheet->function->cost.inclusive);
	else
		buffer_printf(&sheet->text, "%*s", SHARE_WIDTH, "");
	append_weight_cell(sheet, cost->exclusive);
	append_weight_cell(sheet, cost->inclusive);
	sheet_put(sheet, cost->inclusive || cost->exclusive ? style : STYLE_PLAIN);
}

void sheet_put_label(struct sheet *sheet, const char *label)
{
	buffer_printf(&sheet->text, "  %*s", sheet->label_width, label);
	sheet_put(sheet, STYLE_FAINT);
}

void sheet_put_loops(struct sheet *sheet, const struct instruction *instruction, bool is_own_row)
{
	int depth = instruction ? MIN_OF(instruction->loop_depth, sheet->loop_width) : 0;
	bool starts = instruction && instruction->starts_loop;
	buffer_append_string(&sheet->text, sheet->loop_width ? " " : "");
	for (int level = 1; level <= sheet->loop_width; level++) {
		const char *mark = level <= depth ? "│" : " ";
		if (level == depth && is_own_row && (starts || instruction->ends_loop))
			mark = starts ? "┌" : "└";
		else if (level == depth && starts)
			mark = " ";
		buffer_append_string(&sheet->text, mark);
	}
	sheet_put(sheet, depth ? STYLE_LOOP : STYLE_PLAIN);
}

void sheet_put_blank_columns(struct sheet *sheet, const struct instruction *instruction)
{
	sheet_put_figures(sheet, &(struct cost){0}, STYLE_PLAIN);
	sheet_put_label(sheet, "");
	sheet_put_loops(sheet, instruction, false);
}

void sheet_put_headings(struct sheet *sheet, const char *label)
{
	output_char(sheet->output, '\n');
	append_gutter(sheet, 0);
	buffer_printf(&sheet->text, "%*s  %*s  %*s  %*s%*s  ", SHARE_WIDTH, "Share",
		      sheet->weight_width, view_report_heading(sheet->view, "Excl").text,
		      sheet->weight_width, view_report_heading(sheet->view, "Incl").text,
		      sheet->label_width, label, sheet->loop_width + !!sheet->loop_width, "");
	sheet_put(sheet, STYLE_FAINT);
}

void sheet_put_fold(struct sheet *sheet, struct fold *fold, const char *noun)
{
	if (!fold->count)
		return;
	sheet_put_figures(sheet, &(struct cost){.exclusive = fold->exclusive}, STYLE_FAINT);
	buffer_printf(&sheet->text, "  %*s⋮%*s  ", sheet->label_width - 1, "",
		      sheet->loop_width + !!sheet->loop_width, "");
	value_append(&sheet->text, value_count(fold->count), true);
	buffer_printf(&sheet->text, " %s%s", noun, fold->count == 1 ? "" : "s");
	sheet_end_row(sheet, STYLE_FAINT);
	*fold = (struct fold){0};
}

bool sheet_folds_away(struct fold *fold, const struct cost *cost)
{
	fold->count += !cost->is_shown;
	fold->exclusive += cost->is_shown ? 0 : cost->exclusive;
	return !cost->is_shown;
}

void sheet_put_callees(struct sheet *sheet, const struct cost *cost,
		       const struct instruction *instruction, int indent)
{
	size_t count = cost->callees.count, shown = cost->shown_callee_count;
	for (size_t i = 0; i < shown; i++) {
		const struct callee_cost *callee = &cost->callees.items[i];
		// A callee's share is part of its line's, and would look like another hot line.
		append_gutter(sheet, 0);
		buffer_printf(&sheet->text, "%*s", SHARE_WIDTH, "");
		append_weight_cell(sheet, 0);
		append_weight_cell(sheet, callee->weight);
		sheet_put(sheet, STYLE_FAINT);
		sheet_put_label(sheet, "");
		sheet_put_loops(sheet, instruction, false);
		buffer_printf(&sheet->text, "  %*s→ ", indent, "");
		const char *mark = callee->is_inlined ? " (inlined)" : "";
		sheet_append_name(sheet, sheet->view->names[callee->name], strlen(mark));
		buffer_append_string(&sheet->text, mark);
		sheet_end_row(sheet, STYLE_LINK);
	}
	if (shown > 1 && shown < count) {
		sheet_put_blank_columns(sheet, instruction);
		buffer_printf(&sheet->text, "  %*s→ %zu more", indent, "", count - shown);
		sheet_end_row(sheet, STYLE_FAINT);
	}
}

void sheet_put_problem(struct sheet *sheet, const char *what, const char *problem)
{
	buffer_printf(&sheet->text, "%s: ", what);
	text_append_clean(&sheet->text, bytes_of_string(problem));
	sheet_put_wrapped(sheet, STYLE_WARM);
}
