// The events, opened on each CPU for each thread that is recorded. The threads and processes
// that those start inherit them.
#ifndef SYMFOLD_RECORD_COUNTERS_H
#define SYMFOLD_RECORD_COUNTERS_H

#include "record/event_set.h"
#include "record/rings.h"

struct counter {
	int fd, ring_fd;
};

// Set the first two and zero the rest.
struct counters {
	struct event_set *events; // they get their ids
	const ring_list *rings;
	VECTOR(struct counter) list;
	// Threads started while the events were being opened, so some may have inherited the
	// events and have their own too. Their records then come twice, under different ids.
	bool may_repeat;
};

void counters_deinit(struct counters *counters);
// For a process that has one thread and is about to call exec, which starts them.
MUST_USE struct symfold_error *counters_open_for_exec(struct counters *counters, pid_t pid);
// For every thread of a running process.
MUST_USE struct symfold_error *counters_attach(struct counters *counters, pid_t pid);
// From now on their records reach the rings, those of inherited copies too.
MUST_USE struct symfold_error *counters_connect(const struct counters *counters);
void counters_stop(const struct counters *counters);
// The records that found no room in a ring; 0 if the kernel does not tell.
uint64_t counters_lost(const struct counters *counters);

#endif
