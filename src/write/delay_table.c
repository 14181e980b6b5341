#include "write/delay_table.h"

#include <stdio.h>

#include "write/coverage.h"
#include "write/missing_events.h"

#define DELAY_COLUMNS(trace_heading)                                                               \
	{                                                                                          \
		{"trace", trace_heading}, {"start_ms", "From (ms)"},                               \
			{"end_ms", "To (ms)", .spare_rank = 3}, {"delay_ns", NULL},                \
			{NULL, "Delay (ms)"}, {"ready_ns", NULL},                                  \
			{NULL, "Ready (ms)", .spare_rank = 1}, {"tid", "TID"},                     \
			{"pid", "PID", .spare_rank = 2}, {"name", "Name"}, {"reason", "Reason"},   \
			{"unfinished", NULL},                                                      \
	}

void delay_table_begin(struct report *report, bool several, enum delay_table csv_table)
{
	static const struct report_column of_one[] = DELAY_COLUMNS(NULL);
	static const struct report_column of_several[] = DELAY_COLUMNS("Trace");
	report_begin_table(report,
			   (struct report_table){"rows", .columns = several ? of_several : of_one,
						 ARRAY_LENGTH(of_one), csv_table != DELAY_ROWS});
}

struct symfold_error *delay_table_add(void *report, const struct delay *delay)
{
	int64_t length_ns = time_range_length(delay->time);
	const char *reason = delay->reason;
	if (!reason && report_format(report) == REPORT_TEXT)
		reason = "(had not run yet)";
	char marked[80];
	if (delay->unfinished && report_format(report) == REPORT_TEXT) {
		snprintf(marked, sizeof(marked), "%.60s (unfinished)", reason);
		reason = marked;
	}
	REPORT_ROW(report, value_id(delay->trace), value_ms(delay->time.start_ns),
		   value_ms(delay->time.end_ns), value_signed(length_ns), value_ms(length_ns),
		   delay->has_ready ? value_signed(delay->ready_ns) : value_null(),
		   delay->has_ready ? value_ms(delay->ready_ns) : value_null(),
		   value_id(delay->label.tid), value_id(delay->label.pid),
		   value_text(delay->label.name), value_text(reason),
		   value_bool(delay->unfinished));
	return report_check(report);
}

void delay_table_end(const struct delays *delays, struct monitor *monitor, struct report *report)
{
	bool measured = delays->evidence.switches && !delays->evidence.lacks_arrivals;
	bool knows_ready = measured && delays->evidence.wakeups;
	report_end_table(report);
	coverage_write(&delays->scope.coverage, monitor, report);
	figure_write_time(report, "threshold_ns", "Threshold (ms)", measured,
			  (uint64_t)delays->threshold_ns);
	figure_write(report, "listed", "Delays above it", measured, value_count(delays->listed));
	figure_write(report, "delays", "All delays", measured, value_count(delays->count));
	figure_write(report, "unfinished", "Unfinished at the end", measured,
		     value_count(delays->unfinished));
	figure_write_time(report, "total_ns", "Total (ms)", measured, delays->total_ns);
	figure_write_time(report, "longest_ns", "Longest (ms)", measured && delays->count,
			  delays->longest_ns);
	report_field(report, "ready_ns", NULL,
		     knows_ready ? value_count(delays->ready_ns) : value_null());
	report_field(report, NULL, knows_ready ? "Ready to run (ms)" : NULL,
		     value_span_ms(delays->ready_ns));
	report_field(report, "delays_with_ready", "Delays whose ready part is known",
		     knows_ready ? value_count(delays->ready_count) : value_null());
	if (measured)
		coverage_flag(&delays->scope.coverage, report);
	if (measured && !knows_ready)
		report_line(
			report,
			"No wake-ups were recorded, so time ready to run is known only after preemption; add `-e sched:sched_wakeup` on Linux or DISPATCHER on Windows.");
	missing_switches_write(report, monitor, &delays->evidence);
}
