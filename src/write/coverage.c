#include "write/coverage.h"

#include <inttypes.h>

void coverage_write(const struct coverage *coverage, struct monitor *monitor, struct report *report)
{
	bool single = coverage->trace_count == 1;
	report_field(report, "traces", single ? NULL : "Traces",
		     value_count(coverage->trace_count));
	report_field(report, "start_utc", "Start", value_utc(coverage->start_unix_ns));
	report_field(report, "end_utc", "End", value_utc(coverage->end_unix_ns));
	report_field(report, "start_ms", NULL,
		     single ? value_ms(coverage->range.start_ns) : value_null());
	report_field(report, "end_ms", NULL,
		     single ? value_ms(coverage->range.end_ns) : value_null());
	report_field(report, "duration_ms", "Duration (ms)", value_ms(coverage->duration_ns));
	report_field(report, "events_lost", "Events lost", value_count(coverage->events_lost));
	report_field(report, "buffers_lost", coverage->buffers_lost ? "Buffers lost" : NULL,
		     value_count(coverage->buffers_lost));
	report_field(report, "damaged", NULL, value_bool(coverage->damaged));
	// A table in CSV has no place for the flag.
	if (coverage->events_lost && report_format(report) == REPORT_CSV)
		monitor_warn(monitor,
			     "the recorder lost %" PRIu64 " events, so these figures may be wrong",
			     coverage->events_lost);
}

// Not merely low: a lost switch, free or end of a pause makes a figure too high.
const char *coverage_caveat(const struct coverage *coverage)
{
	if (coverage->events_lost || coverage->buffers_lost)
		return "(these may be wrong: the recorder lost events)";
	return coverage->damaged ? "(these may be wrong: the trace is cut or damaged)" : NULL;
}

void coverage_flag(const struct coverage *coverage, struct report *report)
{
	if (coverage_caveat(coverage))
		report_line(report, "%s", coverage_caveat(coverage));
}
