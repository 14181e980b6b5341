#include "write/missing_events.h"

static const struct needed_event *next_missing(const struct needed_event *event,
					       const struct needed_event *end)
{
	while (event < end && event->present)
		event++;
	return event;
}

void missing_events_write(struct report *report, struct monitor *monitor,
			  const struct needed_event *events, size_t count)
{
	const struct needed_event *end = events + count, *event = next_missing(events, end);
	struct json *json = report_json(report);
	if (event == end)
		return;
	if (json)
		json_begin_array(json, "missing_events");
	report_blank_line(report);
	while (event < end) {
		const struct needed_event *next = next_missing(event + 1, end);
		if (json)
			json_string(json, NULL, event->name);
		if (report_format(report) == REPORT_CSV)
			monitor_warn(monitor, "the trace has no %s events. %s", event->name,
				     event->advice);
		report_line(report, "The trace has no %s events.", event->name);
		if (next == end || strcmp(next->advice, event->advice) != 0)
			report_line(report, "  %s", event->advice);
		event = next;
	}
	if (json)
		json_end_array(json);
}
