// The thread that empties the rings into the backlog. It does nothing that takes long, so no
// sample is lost while another thread reads a binary's unwind rules or waits for the disk.
//
// The backlog is bounded. Past its limit, samples are taken without their stacks, which are
// nearly all of their size. A quarter further on, records are left in the rings, and the kernel
// counts those that find no room.
#ifndef SYMFOLD_RECORD_DRAINER_H
#define SYMFOLD_RECORD_DRAINER_H

#include "record/backlog.h"
#include "record/binaries.h"
#include "record/counters.h"
#include "record/leftovers.h"
#include "record/reused_code.h"

struct drainer {
	// Set these and zero the rest. The rings, the leftovers and the reused code are the
	// thread's while it runs.
	ring_list *rings;
	const struct counters *counters;
	struct backlog *backlog;
	struct binaries *binaries;
	struct leftovers *leftovers;
	struct reused_code *reused_code;
	int stop_fd; // once it is readable, the counters are stopped and the backlog is closed

	uint64_t stacks_dropped;
	pthread_t thread;
	bool is_running;
};

MUST_USE struct symfold_error *drainer_start(struct drainer *drainer);
// Waits until it has stopped, if it was started, and gives its failure.
MUST_USE struct symfold_error *drainer_join(struct drainer *drainer);

#endif
