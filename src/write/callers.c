#include "write/callers.h"

#include "write/view_report.h"

struct section {
	const char *key, *relation, *heading;
	const neighbour_list *list;
};

struct callers_table {
	const struct callers *callers;
	size_t most_rows;
	struct report *report;
	struct buffer label;
};

static void callers_table_deinit(struct callers_table *table)
{
	report_destroy(table->report);
	buffer_deinit(&table->label);
}

static size_t shown_count(const struct callers_table *table, const neighbour_list *list)
{
	return MIN_OF(table->most_rows ?: SIZE_MAX, list->count);
}

static struct value share_of_focus(const struct callers *callers, uint64_t weight)
{
	return value_percent((double)weight, (double)callers->inclusive[0]);
}

static void write_data_rows(struct callers_table *table, const struct section *section)
{
	const struct callers *callers = table->callers;
	for (size_t i = 0; i < shown_count(table, section->list); i++) {
		const struct neighbour *row = &section->list->items[i];
		REPORT_ROW(table->report, value_text(section->relation), value_bytes(row->name),
			   view_report_weight(callers->view, row->weights[0]),
			   view_report_share(callers->view, row->weights[0]),
			   share_of_focus(callers, row->weights[0]), value_bool(row->in_focus));
	}
}

// JSON has an array for each section. CSV holds one table, so there a column tells them apart.
static void write_data(struct callers_table *table, const struct section *sections, size_t count)
{
	bool is_csv = report_format(table->report) == REPORT_CSV;
	const struct report_column columns[] = {
		{is_csv ? "relation" : NULL}, {"name"},	   {"weight"}, {"percent"},
		{"percent_of_matched"},	      {"matches"},
	};
	for (size_t i = 0; i < count; i++) {
		if (!is_csv || !i)
			report_begin_table(
				table->report,
				(struct report_table){sections[i].key, REPORT_COLUMNS(columns)});
		write_data_rows(table, &sections[i]);
		if (!is_csv || i + 1 == count)
			report_end_table(table->report);
	}
}

// Clears the label that was built.
static void write_cells(struct callers_table *table, const char *heading, const uint64_t *weight,
			struct value label)
{
	const struct view *view = table->callers->view;
	REPORT_ROW(table->report, value_text(heading),
		   weight ? view_report_share(view, *weight) : value_null(),
		   weight ? share_of_focus(table->callers, *weight) : value_null(),
		   weight ? view_report_weight_for_people(view, *weight) : value_null(), label);
	buffer_clear(&table->label);
}

static void write_text_row(struct callers_table *table, const uint64_t *weight)
{
	write_cells(table, NULL, weight, value_bytes(buffer_bytes(&table->label)));
}

static void write_text_section(struct callers_table *table, const struct section *section)
{
	const struct callers *callers = table->callers;
	bool is_focus = section->list == &callers->focus;
	const char *mark = callers->focus.count > 1 ? " (also matched)" : " (recursion)";
	size_t count = shown_count(table, section->list);
	for (size_t i = 0; i < count; i++) {
		const struct neighbour *row = &section->list->items[i];
		write_cells(table, i ? NULL : section->heading, row->weights,
			    value_decorated_name(&table->label, row->name,
						 row->in_focus && !is_focus ? mark : ""));
	}
	if (count < section->list->count) {
		buffer_printf(&table->label, "(%zu more; -n 0 shows all)",
			      section->list->count - count);
		write_text_row(table, NULL);
	}
	if (is_focus && callers->focus.count > 1) {
		buffer_printf(&table->label, "(all %zu together)", callers->focus.count);
		write_text_row(table, callers->inclusive);
	}
	if (is_focus) {
		buffer_append_string(&table->label, "(exclusive)");
		write_text_row(table, callers->exclusive);
	}
}

// One table, so that the columns of all sections line up.
static void write_text(struct callers_table *table, const struct section *sections, size_t count)
{
	struct weight_heading weight = view_report_heading(table->callers->view, "Incl");
	const struct report_column columns[] = {
		{NULL, ""},	     {NULL, "Of total"}, {NULL, "Of matched"},
		{NULL, weight.text}, {NULL, "Function"},
	};
	report_begin_table(table->report, (struct report_table){REPORT_COLUMNS(columns)});
	for (size_t i = 0; i < count; i++) {
		if (!sections[i].list->count)
			continue;
		if (i)
			write_text_row(table, NULL);
		write_text_section(table, &sections[i]);
	}
	report_end_table(table->report);
}

struct symfold_error *callers_write(const struct callers *callers, size_t most_rows,
				    enum report_format format, struct output *output)
{
	const struct section sections[] = {
		{"callers", "caller", "Callers", &callers->callers},
		{"matched", "matched", "Matched", &callers->focus},
		{"callees", "callee", "Callees", &callers->callees},
	};
	SCOPED_VALUE(callers_table_deinit) struct callers_table table = {callers, most_rows};
	TRY(report_create(output, format, &table.report));
	size_t omitted = 0;
	for (size_t i = 0; i < ARRAY_LENGTH(sections); i++)
		omitted += sections[i].list->count - shown_count(&table, sections[i].list);
	const struct view *view = callers->view;
	view_report_describe(table.report, view);
	report_field(table.report, "inclusive", NULL,
		     view_report_weight(view, callers->inclusive[0]));
	report_field(table.report, "exclusive", NULL,
		     view_report_weight(view, callers->exclusive[0]));
	report_field(table.report, "rows_omitted", NULL, value_count(omitted));
	(format == REPORT_TEXT ? write_text : write_data)(&table, sections, ARRAY_LENGTH(sections));
	TRY(buffer_check(&table.label));
	return report_finish(table.report);
}
