#include "write/switch_table.h"

#include <inttypes.h>

#include "write/missing_events.h"

enum { MOST_REASONS_IN_TEXT = 3, THREADS_IN_TEXT = 40 };

static void spell_reasons(const struct thread_times *times, const struct thread_time *row,
			  size_t most, struct buffer *out)
{
	buffer_clear(out);
	for (size_t i = 0; i < MIN_OF(row->reason_count, most); i++) {
		const struct reason_count *count = &times->reasons.items[row->first_reason + i];
		buffer_printf(out, "%s%s %" PRIu64, i ? ", " : "", count->reason, count->switches);
	}
	buffer_append_string(out, row->reason_count > most ? ", ..." : "");
}

static void write_json_reasons(const struct thread_times *times, const struct thread_time *row,
			       struct json *json)
{
	json_begin_array(json, "reasons");
	for (size_t i = row->first_reason; i < row->first_reason + row->reason_count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "reason", times->reasons.items[i].reason);
		json_u64(json, "switches", times->reasons.items[i].switches);
		json_end_object(json);
	}
	json_end_array(json);
}

static struct symfold_error *write_threads(const struct thread_times *times, size_t shown,
					   enum switch_table csv_table, struct report *report)
{
	bool timed = !times->evidence.lacks_arrivals, has_thread_names = false;
	enum report_format format = report_format(report);
	for (size_t i = 0; i < shown; i++) {
		const struct thread_label *label = &times->rows.items[i].label;
		has_thread_names |= *label->thread && label->thread != label->name;
	}
	const struct report_column columns[] = {
		trace_column(times->scope.coverage.trace_count),
		{"tid", "TID"},
		{"pid", "PID", .spare_rank = 3},
		{"name", "Name"},
		{"process", NULL},
		{"thread", has_thread_names ? "Thread" : NULL, .spare_rank = 4},
		{"cpu_ns", NULL},
		{NULL, timed ? "CPU (ms)" : NULL},
		{"switches", "Switches"},
		{"when", timed ? "When it ran" : NULL, .spare_rank = 1, .is_rigid = true},
		{format == REPORT_JSON ? NULL : "reasons", "Wait reasons", .spare_rank = 2},
	};
	SCOPED_VALUE(buffer_deinit) struct buffer reasons = {0};
	report_begin_table(report, (struct report_table){"rows", REPORT_COLUMNS(columns),
							 .secondary = csv_table != SWITCH_THREADS});
	for (size_t i = 0; i < shown; i++) {
		const struct thread_time *row = &times->rows.items[i];
		char cells[THREAD_TIME_CELLS];
		for (size_t cell = 0; cell < THREAD_TIME_CELLS; cell++)
			cells[cell] = row->cells >> cell & 1 ? '#' : '_';
		spell_reasons(times, row, format == REPORT_TEXT ? MOST_REASONS_IN_TEXT : SIZE_MAX,
			      &reasons);
		const struct value values[] = {
			value_id(row->trace),
			value_id(row->label.tid),
			value_id(row->label.pid),
			value_text(row->label.name),
			value_optional_text(row->label.process),
			value_optional_text(row->label.thread),
			value_if_measured(report, timed, value_count(row->cpu_ns)),
			value_span_ms(row->cpu_ns),
			value_count(row->switches),
			timed ? value_bytes(bytes_of(cells, sizeof(cells))) : value_null(),
			value_bytes(buffer_bytes(&reasons)),
		};
		struct json *json = report_begin_row(report, values);
		if (json)
			write_json_reasons(times, row, json);
		report_end_row(report);
	}
	report_end_table(report);
	return buffer_check(&reasons);
}

static struct symfold_error *write_reasons(const struct thread_times *times,
					   enum switch_table csv_table, struct report *report)
{
	static const struct report_column columns[] = {{"switches", "Switches"},
						       {"reason", "Wait reason"}};
	SCOPED_VALUE(vector_deinit) reason_counts counts = {0};
	TRY(thread_times_sum_reasons(times, &counts));
	report_begin_table(report, (struct report_table){"reasons", REPORT_COLUMNS(columns),
							 .secondary = csv_table != SWITCH_REASONS});
	VECTOR_FOR_EACH(count, &counts)
		REPORT_ROW(report, value_count(count->switches), value_text(count->reason));
	report_end_table(report);
	return NULL;
}

struct symfold_error *switch_table_write(const struct thread_times *times, unsigned rows,
					 enum switch_table csv_table, struct monitor *monitor,
					 struct report *report)
{
	bool counted = times->evidence.switches, timed = counted && !times->evidence.lacks_arrivals;
	bool modelled = times->models_hyperthreading && times->cpu_count;
	size_t shown = rows_to_show(report, rows, THREADS_IN_TEXT, times->rows.count);

	coverage_write(&times->scope.coverage, monitor, report);
	report_field(report, "cpus", "CPUs", value_id(times->cpu_count ?: NO_ID));
	figure_write(report, "switches", "Switches", counted, value_count(times->switches));
	figure_write_time(report, "cpu_ns", "CPU time (ms)", timed, times->cpu_ns);
	report_field(report, "idle_ns", NULL,
		     times->machine_ns ? value_count(times->idle_ns) : value_null());
	report_field(report, "idle_percent", "Idle",
		     times->machine_ns
			     ? value_percent((double)times->idle_ns, (double)times->machine_ns)
			     : value_null());
	report_field(report, "unknown_ns", NULL, value_count(times->unknown_ns));
	report_field(report, NULL, times->unknown_ns ? "Unknown" : NULL,
		     value_percent((double)times->unknown_ns, (double)times->machine_ns));
	report_field(report, "hyperthreading", NULL, value_bool(modelled));
	if (counted)
		coverage_flag(&times->scope.coverage, report);
	if (modelled)
		report_line(report, "Times are shares of cores, each made of CPUs 2k and 2k+1.");
	TRY(write_threads(times, shown, csv_table, report));
	rows_note_omitted(report, shown, times->rows.count);
	TRY(write_reasons(times, csv_table, report));
	missing_switches_write(report, monitor, &times->evidence);
	return NULL;
}
