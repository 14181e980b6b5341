// Turns a failure of perf_event_open(2) into the setting that the user has to change.
#ifndef SYMFOLD_RECORD_REFUSAL_H
#define SYMFOLD_RECORD_REFUSAL_H

#include "record/kernel_abi.h"

// For an event that was to follow a thread of our own user's. `failure` is the errno.
NEW_ERROR struct symfold_error *refusal_of_event(const char *name,
						 const struct perf_event_attr *attr, int failure);
// For an event that opens on our own threads, but not on those of this process.
NEW_ERROR struct symfold_error *refusal_of_process(pid_t pid, const char *name,
						   const struct perf_event_attr *attr, int failure);

#endif
