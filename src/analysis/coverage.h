// When the traces of a report were recorded, and how much of that time they miss.
#ifndef SYMFOLD_ANALYSIS_COVERAGE_H
#define SYMFOLD_ANALYSIS_COVERAGE_H

#include "model/time_range.h"
#include "model/trace.h"

// A zeroed coverage has no traces.
struct coverage {
	uint32_t trace_count;
	struct time_range range;	    // of the latest trace
	int64_t start_unix_ns, end_unix_ns; // 0 if unknown
	int64_t duration_ns;		    // of all the traces, within the selected times
	uint64_t events_lost, buffers_lost;
	bool damaged;
};

// For times that are not negative.
static inline int64_t saturating_add_ns(int64_t a_ns, int64_t b_ns)
{
	return a_ns + MIN_OF(b_ns, INT64_MAX - a_ns);
}

// Call once the trace has been read.
void coverage_add(struct coverage *coverage, const struct trace *trace,
		  const struct selection *selection);

#endif
