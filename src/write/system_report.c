#include "write/system_report.h"

#include <inttypes.h>

#include "write/missing_events.h"

void system_report_scope(struct report *report, struct monitor *monitor,
			 const struct system_scope *scope)
{
	bool single = scope->trace_count == 1;
	report_field(report, "traces", single ? NULL : "Traces", value_count(scope->trace_count));
	report_field(report, "start_ms", NULL,
		     single ? value_ms(scope->range.start_ns) : value_null());
	report_field(report, "end_ms", NULL, single ? value_ms(scope->range.end_ns) : value_null());
	coverage_write(&scope->coverage, report);
	if (scope->coverage.events_lost && report_format(report) == REPORT_CSV)
		monitor_warn(monitor,
			     "the recorder lost %" PRIu64 " events, so these figures may be wrong",
			     scope->coverage.events_lost);
}

void system_report_missing_switches(struct report *report, struct monitor *monitor,
				    const struct schedule_evidence *evidence)
{
	const struct needed_event needed[] = {
		{evidence->switches, "context switch", SWITCHES_ADVICE},
		{!evidence->lacks_arrivals, "switch-in", ARRIVALS_ADVICE},
	};
	missing_events_write(report, monitor, needed, ARRAY_LENGTH(needed));
}

void system_report_time(struct report *report, const char *key, const char *label, uint64_t time_ns,
			bool measured)
{
	report_field(report, key, NULL, value_count(time_ns));
	report_field(report, NULL, measured ? label : NULL, value_span_ms(time_ns));
}
