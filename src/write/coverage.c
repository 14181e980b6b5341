#include "write/coverage.h"

void coverage_write(const struct coverage *coverage, struct report *report)
{
	report_field(report, "start_utc", "Start", value_utc(coverage->start_unix_ns));
	report_field(report, "end_utc", "End", value_utc(coverage->end_unix_ns));
	report_field(report, "duration_ms", "Duration (ms)", value_ms(coverage->duration_ns));
	report_field(report, "events_lost", "Events lost", value_count(coverage->events_lost));
	report_field(report, "damaged", NULL, value_bool(coverage->damaged));
}

const char *coverage_caveat(const struct coverage *coverage)
{
	if (coverage->events_lost)
		return "(these may be low: the recorder lost events)";
	return coverage->damaged ? "(these may be low: the trace is cut or damaged)" : NULL;
}

void coverage_flag(const struct coverage *coverage, struct report *report)
{
	if (coverage_caveat(coverage))
		report_line(report, "%s", coverage_caveat(coverage));
}
