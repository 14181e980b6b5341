// Tells what a report needs and its traces lack, so that no zero passes for a measurement.
#ifndef SYMFOLD_WRITE_MISSING_EVENTS_H
#define SYMFOLD_WRITE_MISSING_EVENTS_H

#include "analysis/schedule.h"
#include "write/report.h"

struct needed_event {
	bool present;
	const char *name;
	const char *advice; // how to record it
};

// For those not present: `missing_events` in JSON, and lines in text. CSV has no
// place for them, so there they are warnings.
void missing_events_write(struct report *report, struct monitor *monitor,
			  const struct needed_event *events, size_t count);
// The same for the events that scheduling needs.
void missing_switches_write(struct report *report, struct monitor *monitor,
			    const struct schedule_evidence *evidence);

// JSON keeps a figure that was never measured, as 0. Text and CSV leave it out.
static inline struct value value_if_measured(const struct report *report, bool measured,
					     struct value value)
{
	return measured || report_format(report) == REPORT_JSON ? value : value_null();
}

static inline struct value value_span_ms(uint64_t span_ns)
{
	return value_ms((int64_t)MIN_OF(span_ns, INT64_MAX));
}

// A field that may not have been measured.
void figure_write(struct report *report, const char *key, const char *label, bool measured,
		  struct value value);
// The same for a length of time: nanoseconds under `key`, and milliseconds in text.
void figure_write_time(struct report *report, const char *key, const char *label, bool measured,
		       uint64_t span_ns);

#endif
