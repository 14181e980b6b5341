// A stretch of a trace's time.
#ifndef SYMFOLD_MODEL_TIME_RANGE_H
#define SYMFOLD_MODEL_TIME_RANGE_H

#include "model/selection.h"

struct time_range {
	int64_t start_ns, end_ns;
};

static inline int64_t time_range_length(struct time_range range)
{
	return range.end_ns - range.start_ns;
}

// It ends early rather than overflow.
static inline struct time_range time_range_from(int64_t start_ns, uint64_t length_ns)
{
	uint64_t most_ns = (uint64_t)(INT64_MAX - MAX_OF(start_ns, 0));
	return (struct time_range){start_ns, start_ns + (int64_t)MIN_OF(length_ns, most_ns)};
}

// Empty, with a length of 0, if they do not meet.
static inline struct time_range time_range_clip(struct time_range range, struct time_range bounds)
{
	int64_t start_ns = MAX_OF(range.start_ns, bounds.start_ns);
	return (struct time_range){start_ns, MAX_OF(start_ns, MIN_OF(range.end_ns, bounds.end_ns))};
}

// The part of a trace of that length that --start and --end choose.
static inline struct time_range time_range_selected(const struct selection *selection,
						    int64_t duration_ns)
{
	struct time_range chosen = {selection->has_start ? selection->start_ns : 0,
				    selection->has_end ? selection->end_ns : INT64_MAX};
	return time_range_clip(chosen, (struct time_range){0, duration_ns});
}

#endif
