#include "analysis/coverage.h"

void coverage_add(struct coverage *coverage, const struct trace *trace,
		  const struct selection *selection)
{
	int64_t end_ns;
	if (trace->start_unix_ns &&
	    !__builtin_add_overflow(trace->start_unix_ns, trace->duration_ns, &end_ns)) {
		coverage->start_unix_ns =
			MIN_OF(coverage->start_unix_ns ?: INT64_MAX, trace->start_unix_ns);
		coverage->end_unix_ns = MAX_OF(coverage->end_unix_ns, end_ns);
	}
	coverage->trace_count++;
	coverage->range = time_range_selected(selection, trace->duration_ns);
	coverage->duration_ns =
		saturating_add_ns(coverage->duration_ns, time_range_length(coverage->range));
	coverage->events_lost = saturating_add(coverage->events_lost, trace->events_lost);
	coverage->buffers_lost = saturating_add(coverage->buffers_lost, trace->buffers_lost);
	coverage->damaged |= trace->damaged;
}
