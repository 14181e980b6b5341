// A flame chart: one thread's stacks in time order, in no more detail than can be seen.
//
// The window is cut into slices. A sample that is wide enough to see is a slice of its own, with
// its exact times. Narrower ones are gathered until they are that wide together. Such a slice
// shows the frames that were on the stack for more than half of its samples' time, as far down
// as there are any, and beneath those it is mixed. A box is one frame in neighbouring slices,
// under one parent. So the size of a chart follows its width and its levels, not the trace.
#ifndef SYMFOLD_QUERY_CHART_H
#define SYMFOLD_QUERY_CHART_H

#include "query/thread_log.h"

struct chart_options {
	struct time_range window;
	size_t columns; // a sample can be seen if it is as wide as one of these
	// Only these levels get boxes. The root is level 0.
	size_t first_level, end_level;
};

struct chart_slice {
	struct time_range time;
	int64_t state_ns[THREAD_STATE_COUNT];
	size_t samples;
};

struct chart_box {
	uint32_t frame; // of the view, or NO_ID where the slices are mixed
	uint32_t first_slice, slice_count;
	// For how long the frame was on the stack there. Where slices gather many samples, this
	// is estimated from some of them.
	int64_t time_ns;
};

typedef VECTOR(struct chart_box) chart_level; // in time order

struct chart {
	VECTOR(struct chart_slice) slices;
	VECTOR(chart_level) levels; // from the options' first
	size_t depth;		    // the levels that there would be without that limit
};

// `out` must be zeroed, and needs chart_deinit() even after a failure.
MUST_USE struct symfold_error *chart_build(const struct thread_log *log,
					   const struct logged_thread *thread,
					   const struct chart_options *options, struct chart *out);
void chart_deinit(struct chart *chart);

#endif
