// Tells what a report needs and its traces lack, so that no zero passes for a measurement.
#ifndef SYMFOLD_WRITE_MISSING_EVENTS_H
#define SYMFOLD_WRITE_MISSING_EVENTS_H

#include "base/monitor.h"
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

// JSON keeps a figure that was never measured, as 0. Text and CSV leave it out.
static inline struct value value_if_measured(const struct report *report, bool measured,
					     struct value value)
{
	return measured || report_format(report) == REPORT_JSON ? value : value_null();
}

#endif
