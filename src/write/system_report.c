#include "write/system_report.h"

#include <inttypes.h>

#include "write/missing_events.h"

#define LOSS_WARNING "the recorder lost %" PRIu64 " events, so these figures may be wrong"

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
		monitor_warn(monitor, LOSS_WARNING, scope->coverage.events_lost);
}

// A lost switch or free makes some figures too high, so these are not merely low.
void system_report_flag(struct report *report, const struct system_scope *scope)
{
	if (scope->coverage.events_lost)
		report_line(report, "(" LOSS_WARNING ")", scope->coverage.events_lost);
	else if (scope->coverage.damaged)
		report_line(report, "(the trace is cut or damaged, so these figures may be wrong)");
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
