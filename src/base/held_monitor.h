// A monitor for work that runs ahead on another thread. It keeps the messages, so that they can be
// given later, on the right thread and in their turn.
#ifndef SYMFOLD_BASE_HELD_MONITOR_H
#define SYMFOLD_BASE_HELD_MONITOR_H

#include "base/buffer.h"
#include "base/monitor.h"

struct held_monitor {
	struct monitor monitor; // give this to the work

	// Private.
	struct monitor *parent;
	const atomic_bool *is_abandoned;
	struct buffer messages; // each is its level, its text and a NUL
	bool is_released;
};

// The work is cancelled at its next report of progress after the parent is, or after
// `*is_abandoned` is set. `held` must not move.
void held_monitor_init(struct held_monitor *held, struct monitor *parent,
		       const atomic_bool *is_abandoned);
void held_monitor_deinit(struct held_monitor *held);
// On the parent's thread: gives it the messages so far, and from then on passes each straight on.
MUST_USE struct symfold_error *held_monitor_release(struct held_monitor *held);

#endif
