// What the reports on the operating system write alike.
#ifndef SYMFOLD_WRITE_SYSTEM_REPORT_H
#define SYMFOLD_WRITE_SYSTEM_REPORT_H

#include "analysis/schedule.h"
#include "write/coverage.h"

// The range of time, and the losses.
void system_report_scope(struct report *report, struct monitor *monitor,
			 const struct system_scope *scope);
// If events were lost or unreadable, says so under the figures just written.
void system_report_flag(struct report *report, const struct system_scope *scope);
// Tells which of the events that scheduling needs are missing.
void system_report_missing_switches(struct report *report, struct monitor *monitor,
				    const struct schedule_evidence *evidence);
// Nanoseconds under `key`, and in text milliseconds, but only if `measured`.
void system_report_time(struct report *report, const char *key, const char *label, uint64_t time_ns,
			bool measured);

static inline struct value value_span_ms(uint64_t span_ns)
{
	return value_ms((int64_t)MIN_OF(span_ns, INT64_MAX));
}

// The column that tells the rows of several traces apart.
static inline struct report_column trace_column(size_t trace_count)
{
	return (struct report_column){"trace", trace_count > 1 ? "Trace" : NULL};
}

#endif
