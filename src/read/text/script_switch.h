// Context switches and wake-ups in `perf script` text.
#ifndef SYMFOLD_READ_TEXT_SCRIPT_SWITCH_H
#define SYMFOLD_READ_TEXT_SCRIPT_SWITCH_H

#include "read/perf/switches.h"
#include "read/text/script_line.h"

// Gives the switch or wake-up that `header` tells of, if any. `event` has the
// time, thread and stack already.
MUST_USE struct symfold_error *script_switch_take(struct perf_switches *switches,
						  const struct trace *trace,
						  const struct script_header *header,
						  struct event *event, struct event_sink *sink);

#endif
