#include "write/cpu_table.h"

#include "write/coverage.h"
#include "write/missing_events.h"

static const char full_bar[] = "########################################";

static double capacity_ns(const struct cpu_slice *slice)
{
	return (double)time_range_length(slice->time) * MAX_OF(slice->cpu_count, 1);
}

static void write_slices(const struct cpu_use *use, enum cpu_table csv_table, struct report *report)
{
	const struct report_column columns[] = {
		trace_column(use->scope.coverage.trace_count),
		{"start_ms", "From (ms)"},
		{"end_ms", "To (ms)"},
		{"busy_ns", NULL},
		{"busy_cpus", "Busy CPUs"},
		{"percent", use->estimated_from ? "Est. use" : "Use"},
		{NULL, "", .is_rigid = true},
	};
	// The figures take about 50 columns.
	size_t width = report_width(report);
	size_t longest_bar = strlen(full_bar) / (width && width < 50 + strlen(full_bar) ? 2 : 1);
	report_begin_table(report, (struct report_table){"rows", REPORT_COLUMNS(columns),
							 .secondary = csv_table != CPU_SLICES});
	VECTOR_FOR_EACH(slice, &use->rows) {
		double busy_ns = (double)slice->busy_ns;
		double share = MIN_OF(busy_ns / capacity_ns(slice), 1);
		size_t bar =
			MAX_OF((size_t)(share * (double)longest_bar + 0.5), slice->busy_ns > 0);
		REPORT_ROW(report, value_id(slice->trace), value_ms(slice->time.start_ns),
			   value_ms(slice->time.end_ns), value_count(slice->busy_ns),
			   value_real(busy_ns / (double)time_range_length(slice->time), 2),
			   value_percent(share, 1), value_bytes(bytes_of(full_bar, bar)));
	}
	report_end_table(report);
}

static void explain_estimate(const struct cpu_use *use, struct monitor *monitor,
			     struct report *report)
{
	const char *caveat = use->from_thread_time ? ", of threads in managed code only" : "";
	report_line(report,
		    "Estimated from %s samples%s; context switches would give exact figures.",
		    use->estimated_from, caveat);
	if (report_format(report) == REPORT_CSV)
		monitor_note(monitor, "these figures are estimated from %s samples%s",
			     use->estimated_from, caveat);
}

void cpu_table_write(const struct cpu_use *use, enum cpu_table csv_table, struct monitor *monitor,
		     struct report *report)
{
	bool has_figures = use->rows.count;
	uint64_t busy_ns = 0;
	uint32_t cpu_count = 0;
	double total_ns = 0;
	VECTOR_FOR_EACH(slice, &use->rows) {
		busy_ns = saturating_add(busy_ns, slice->busy_ns);
		cpu_count = MAX_OF(cpu_count, slice->cpu_count);
		total_ns += capacity_ns(slice);
	}
	coverage_write(&use->scope.coverage, monitor, report);
	report_field(report, "cpus", "CPUs", value_id(cpu_count ?: NO_ID));
	figure_write_time(report, "busy_ns", "CPU time (ms)", has_figures, busy_ns);
	figure_write(report, "percent", "Use", has_figures,
		     value_percent(MIN_OF((double)busy_ns, total_ns), total_ns));
	report_field(report, "estimated", NULL, value_bool(use->estimated_from));
	report_field(report, "estimated_from", NULL, value_text(use->estimated_from));
	if (has_figures)
		coverage_flag(&use->scope.coverage, report);
	if (use->estimated_from)
		explain_estimate(use, monitor, report);
	if (has_figures && !cpu_count)
		report_line(
			report,
			"The trace does not say how many CPUs there were, so use is that of one.");
	write_slices(use, csv_table, report);
	if (use->estimated_from)
		return;
	if (use->evidence.switches) {
		missing_switches_write(report, monitor, &use->evidence);
		return;
	}
	const struct needed_event needed[] = {
		{false, "context switch", SWITCHES_ADVICE},
		{false, "timed CPU sample",
		 "For an estimate, record with `perf record` or `xperf -on PROC_THREAD+LOADER+PROFILE`."},
	};
	missing_events_write(report, monitor, needed, ARRAY_LENGTH(needed));
}
