#include "write/top.h"

#include "query/inlining.h"
#include "query/when.h"
#include "write/view_report.h"

// A row is built cell by cell. The first to be built also gives the table its columns.
struct top_table {
	const struct totals *totals;
	struct report *report;
	bool has_times, has_columns;
	VECTOR(struct report_column) columns;
	VECTOR(struct value) values;
	struct arena headings;
	uint8_t *inlining; // by name, or NULL
	struct buffer marked_name;
};

static void top_table_deinit(struct top_table *table)
{
	report_destroy(table->report);
	vector_deinit(&table->columns);
	vector_deinit(&table->values);
	arena_deinit(&table->headings);
	free(table->inlining);
	buffer_deinit(&table->marked_name);
}

const char *top_heading(const struct totals *totals)
{
	static const char *const headings[] = {"Function", "Module",  "Line",
					       "Thread",   "Process", "Label"};
	return headings[totals->by];
}

struct value top_row_name(const struct totals *totals, const struct total *row)
{
	if (totals->by != BY_FUNCTION && totals->by != BY_LINE)
		return value_bytes(row->name);
	bool is_function = row->example == NO_ID ||
			   bytes_equal(row->name, view_frame_name(totals->view, row->example));
	return is_function ? value_name(row->name) : value_path(row->name);
}

static struct symfold_error *add_to_column(struct top_table *table, struct report_column column,
					   struct value value)
{
	if (!table->has_columns)
		TRY(vector_push(&table->columns, column));
	return vector_push(&table->values, value);
}

static struct symfold_error *add_cell(struct top_table *table, const char *key, const char *heading,
				      struct value value)
{
	return add_to_column(table, (struct report_column){key, heading}, value);
}

// Side by side, the first of each event's columns has the event's name in its heading.
static struct symfold_error *add_share_for_people(struct top_table *table, const struct view *view,
						  const char *heading, uint64_t weight,
						  bool names_event)
{
	if (names_event && !table->has_columns)
		TRY(arena_printf(&table->headings, &heading, "%s: %s", view->event, heading));
	return add_cell(table, NULL, heading, view_report_share(view, weight));
}

static struct symfold_error *add_weight_for_people(struct top_table *table, const struct view *view,
						   const char *heading, uint64_t weight)
{
	if (!table->has_columns)
		TRY(arena_printf(&table->headings, &heading, "%s",
				 view_report_heading(view, heading).text));
	// Only a table with more than names beside its figures needs the room.
	bool is_spare = table->has_times || table->totals->by == BY_LINE || view->columns.count > 1;
	return add_to_column(table, (struct report_column){NULL, heading, .spare_rank = is_spare},
			     view_report_weight_for_people(view, weight));
}

static struct symfold_error *add_cells_for_people(struct top_table *table, const struct total *row,
						  size_t column)
{
	struct view view = view_of_column(table->totals->view, column);
	bool has_others = view.columns.count > 1;
	// A thread or a label has no callees, so its two weights are one.
	bool has_callees = !totals_are_of_origins(table->totals);
	uint64_t exclusive = row->exclusive[column], inclusive = row->inclusive[column];
	if (has_callees) {
		TRY(add_share_for_people(table, &view, "Excl", exclusive, has_others));
		TRY(add_weight_for_people(table, &view, "Excl", exclusive));
	}
	TRY(add_share_for_people(table, &view, "Incl", inclusive, has_others && !has_callees));
	// Beside other events there is room for only one weight.
	return has_others && has_callees ? NULL
					 : add_weight_for_people(table, &view, "Incl", inclusive);
}

struct weight_fields {
	struct {
		const char *key;
		struct value value;
	} items[4];
};

static struct weight_fields weight_fields_of(const struct view *view, const struct total *row,
					     size_t column)
{
	double total = (double)view->columns.items[column].total;
	return (struct weight_fields){{
		{"exclusive", view_report_weight(view, row->exclusive[column])},
		{"inclusive", view_report_weight(view, row->inclusive[column])},
		{"exclusive_percent", value_percent((double)row->exclusive[column], total)},
		{"inclusive_percent", value_percent((double)row->inclusive[column], total)},
	}};
}

// The first event has the plain keys. In CSV, each further one has `KEY:EVENT`.
static struct symfold_error *add_weights(struct top_table *table, const struct total *row,
					 size_t column)
{
	const struct view *view = table->totals->view;
	struct weight_fields fields = weight_fields_of(view, row, column);
	for (size_t i = 0; i < ARRAY_LENGTH(fields.items); i++) {
		const char *key = fields.items[i].key;
		if (column && !table->has_columns)
			TRY(arena_printf(&table->headings, &key, "%s:%s", fields.items[i].key,
					 view->columns.items[column].event));
		TRY(add_cell(table, key, NULL, fields.items[i].value));
	}
	return NULL;
}

// A line's function, or a thread's ids.
static struct symfold_error *add_details(struct top_table *table, const struct total *row)
{
	const struct totals *totals = table->totals;
	bool is_blank = row->example == NO_ID;
	if (totals->by == BY_LINE) {
		struct value function = value_name(
			is_blank ? row->name : view_frame_name(totals->view, row->example));
		TRY(add_cell(table, "function", NULL, function));
		// Text leaves it out where it stands in for the line.
		return add_cell(table, NULL, "Function",
				bytes_equal(function.text, row->name) ? value_null() : function);
	}
	if (!totals_are_of_threads(totals))
		return NULL;
	struct profile_thread thread =
		is_blank ? (struct profile_thread){0} : *totals_thread(totals, row);
	TRY(add_cell(table, "pid", NULL, value_id(thread.pid)));
	return totals->by == BY_THREAD ? add_cell(table, "tid", NULL, value_id(thread.tid)) : NULL;
}

// Only text and JSON tell which functions were inlined, so that CSV keeps its columns.
static struct symfold_error *add_name(struct top_table *table, const struct total *row)
{
	const struct totals *totals = table->totals;
	struct value name = top_row_name(totals, row);
	enum inlining inlining = 0;
	if (table->inlining && row->example != NO_ID)
		inlining = table->inlining[totals->view->frames[row->example].name];
	TRY(add_cell(table, "name", NULL, name));
	if (inlining & INLINING_INLINED && !bytes_ends_with(row->name, "_[i]")) {
		buffer_clear(&table->marked_name);
		name = value_decorated_name(&table->marked_name, row->name,
					    inlining_mark(inlining));
		TRY(buffer_check(&table->marked_name));
	}
	TRY(add_cell(table, NULL, top_heading(totals), name));
	if (!table->inlining || report_format(table->report) != REPORT_JSON)
		return NULL;
	const char *word = inlining == INLINING_PARTLY ? "partly" : "always";
	return add_cell(table, "inlined", NULL,
			value_text(inlining & INLINING_INLINED ? word : NULL));
}

static struct symfold_error *build_row(struct top_table *table, const struct total *row,
				       const struct when *when)
{
	size_t column_count = table->totals->view->columns.count;
	bool is_csv = report_format(table->report) == REPORT_CSV;
	table->values.count = 0;
	for (size_t column = 0; column < column_count; column++)
		TRY(add_cells_for_people(table, row, column));
	if (table->has_times)
		TRY(add_to_column(table, (struct report_column){NULL, "When", .is_rigid = true},
				  value_optional_text(when->text)));
	TRY(add_name(table, row));
	for (size_t column = 0; column < (is_csv ? column_count : 1); column++)
		TRY(add_weights(table, row, column));
	TRY(add_details(table, row));
	if (table->has_times) {
		TRY(add_cell(table, "when", NULL, value_optional_text(when->text)));
		TRY(add_cell(table, "first_ms", NULL, value_ms(when->first_ns)));
		TRY(add_cell(table, "last_ms", NULL, value_ms(when->last_ns)));
	}
	table->has_columns = true;
	return NULL;
}

static void write_row_events(struct json *json, const struct view *view, const struct total *row)
{
	json_begin_array(json, "events");
	for (size_t column = 0; column < view->columns.count; column++) {
		struct weight_fields fields = weight_fields_of(view, row, column);
		json_begin_object(json, NULL);
		json_string(json, "event", view->columns.items[column].event);
		for (size_t i = 0; i < ARRAY_LENGTH(fields.items); i++)
			value_write_json(json, fields.items[i].key, fields.items[i].value);
		json_end_object(json);
	}
	json_end_array(json);
}

static struct symfold_error *write_table(struct top_table *table, size_t count,
					 const struct when *whens)
{
	static const struct when never;
	const struct view *view = table->totals->view;
	// A table may have no rows, so a blank one gives the columns.
	SCOPED(free) uint64_t *zeros = NULL;
	TRY(ALLOCATE(zeros, view->columns.count));
	struct total blank = {.name = BYTES_LITERAL(""),
			      .example = NO_ID,
			      .exclusive = zeros,
			      .inclusive = zeros};
	TRY(build_row(table, &blank, &never));
	report_begin_table(table->report,
			   (struct report_table){"rows", .columns = table->columns.items,
						 .column_count = table->columns.count});
	for (size_t i = 0; i < count; i++) {
		const struct total *row = &table->totals->rows.items[i];
		TRY(build_row(table, row, whens ? &whens[i] : &never));
		struct json *json = report_begin_row(table->report, table->values.items);
		if (json && view->columns.count > 1)
			write_row_events(json, view, row);
		report_end_row(table->report);
	}
	report_end_table(table->report);
	return NULL;
}

struct symfold_error *top_write(const struct totals *totals, size_t most_rows,
				enum report_format format, struct monitor *monitor,
				struct output *output)
{
	size_t count = MIN_OF(most_rows ?: SIZE_MAX, totals->rows.count);
	SCOPED(free) struct when *whens = NULL;
	if (when_is_known(totals->view))
		TRY(when_of_totals(totals, count, monitor, &whens));

	SCOPED_VALUE(top_table_deinit)
	struct top_table table = {.totals = totals, .has_times = whens != NULL};
	if (totals->by == BY_FUNCTION && format != REPORT_CSV)
		TRY(inlining_of_names(totals->view, &table.inlining));
	TRY(report_create(output, format, &table.report));
	view_report_describe(table.report, totals->view);
	report_field(table.report, "rows_omitted", NULL, value_count(totals->rows.count - count));
	TRY(write_table(&table, count, whens));
	if (count < totals->rows.count)
		report_line(table.report, "%zu more; -n 0 shows all.", totals->rows.count - count);
	return report_finish(table.report);
}
