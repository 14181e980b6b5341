// Which events to record: those that the user named or the best that the machine has, with as
// much of the kernel as this user may see.
#ifndef SYMFOLD_RECORD_EVENT_SET_H
#define SYMFOLD_RECORD_EVENT_SET_H

#include "base/buffer.h"
#include "base/monitor.h"
#include "record/kernel_abi.h"

// Not 1000, which would keep step with programs that work by the millisecond.
enum { DEFAULT_FREQUENCY_HZ = 999 };

struct event_wishes {
	VECTOR(const char *) names; // each may be a list with commas
	unsigned frequency_hz;	    // 0 is the default
	bool wall;
};

struct recorded_event {
	char *name;
	struct perf_event_attr attr;
	u64_vector ids; // one for each thread and CPU that it was opened on
	// It has been tried on this thread. Closing a tracepoint's last event takes the kernel
	// long, so the trial stays open.
	int trial_fd;
};

// Zeroed, it is empty. The first event also gives the records of threads and mappings.
struct event_set {
	VECTOR(struct recorded_event) list;
	struct record_layout layout;
	struct buffer tracing_data; // empty without tracepoints
	unsigned frequency_hz;
	bool may_see_kernel;
};

void event_set_deinit(struct event_set *events);
// `needs_ids` asks that records tell which opening of an event they come from.
MUST_USE struct symfold_error *event_set_choose(struct event_set *events,
						const struct event_wishes *wishes, bool needs_ids,
						struct monitor *monitor);
// The room that each CPU's ring should have.
size_t event_set_wanted_ring_bytes(const struct event_set *events);
// Has each sample copy as much of the stack as suits rings of this size.
void event_set_fit_rings(struct event_set *events, size_t ring_bytes);
bool event_set_samples_kernel(const struct event_set *events);

#endif
