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
	uint64_t selected_ns = selection_overlap_ns(selection, 0, (uint64_t)trace->duration_ns);
	coverage->duration_ns = saturating_add_ns(coverage->duration_ns, (int64_t)selected_ns);
	coverage->events_lost = saturating_add(coverage->events_lost, trace->events_lost);
	coverage->damaged |= trace->damaged;
}
