#include "write/top.h"

#include "query/when.h"
#include "write/view_report.h"

const char *top_heading(enum totals_key by)
{
	static const char *const headings[] = {"Function", "Module", "Line", "Thread", "Process"};
	return headings[by];
}

static void write_row(struct report *report, const struct totals *totals, const struct total *row,
		      const struct when *when)
{
	const struct view *view = totals->view;
	struct profile_thread thread = {.pid = NO_ID, .tid = NO_ID};
	struct value function = value_bytes(row->name);
	if (totals_are_of_threads(totals))
		thread = view->profile->threads.items[row->example];
	else
		function = value_name(view_frame_name(view, row->example));
	REPORT_ROW(report, view_report_share(view, row->exclusive),
		   view_report_weight_for_people(view, row->exclusive),
		   view_report_share(view, row->inclusive),
		   view_report_weight_for_people(view, row->inclusive),
		   value_optional_text(when->text), value_name(row->name),
		   view_report_weight(view, row->exclusive),
		   view_report_weight(view, row->inclusive),
		   view_report_share(view, row->exclusive), view_report_share(view, row->inclusive),
		   function, bytes_equal(function.text, row->name) ? value_null() : function,
		   value_id(thread.pid), value_id(thread.tid), value_optional_text(when->text),
		   value_ms(when->first_ns), value_ms(when->last_ns));
}

static void write_table(struct report *report, const struct totals *totals, size_t count,
			const struct when *whens)
{
	// A thread has no callees, so its two weights are one.
	bool of_threads = totals_are_of_threads(totals), of_lines = totals->by == BY_LINE;
	struct weight_heading exclusive = view_report_heading(totals->view, "Excl");
	struct weight_heading inclusive = view_report_heading(totals->view, "Incl");
	const struct report_column columns[] = {
		{NULL, of_threads ? NULL : "Excl"},
		{NULL, of_threads ? NULL : exclusive.text},
		{NULL, "Incl"},
		{NULL, inclusive.text},
		{NULL, whens ? "When" : NULL},
		{"name", top_heading(totals->by)},
		{"exclusive"},
		{"inclusive"},
		{"exclusive_percent"},
		{"inclusive_percent"},
		{of_lines ? "function" : NULL},
		{NULL, of_lines ? "Function" : NULL}, // unless it stands in for the line
		{of_threads ? "pid" : NULL},
		{totals->by == BY_THREAD ? "tid" : NULL},
		{whens ? "when" : NULL},
		{whens ? "first_ms" : NULL},
		{whens ? "last_ms" : NULL},
	};
	report_begin_table(report, (struct report_table){"rows", REPORT_COLUMNS(columns)});
	for (size_t i = 0; i < count; i++)
		write_row(report, totals, &totals->rows.items[i],
			  whens ? &whens[i] : &(struct when){0});
	report_end_table(report);
}

struct symfold_error *top_write(const struct totals *totals, size_t most_rows,
				enum report_format format, struct monitor *monitor,
				struct output *output)
{
	size_t count = MIN_OF(most_rows ?: SIZE_MAX, totals->rows.count);
	SCOPED(free) struct when *whens = NULL;
	if (when_is_known(totals->view))
		TRY(when_of_totals(totals, count, monitor, &whens));

	SCOPED(report_destroy) struct report *report = NULL;
	TRY(report_create(output, format, &report));
	view_report_describe(report, totals->view);
	report_field(report, "rows_omitted", NULL, value_count(totals->rows.count - count));
	write_table(report, totals, count, whens);
	if (count < totals->rows.count)
		report_line(report, "%zu more; -n 0 shows all.", totals->rows.count - count);
	return report_finish(report);
}
