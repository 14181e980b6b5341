// Runs independent tasks on several threads.
#ifndef SYMFOLD_BASE_WORKERS_H
#define SYMFOLD_BASE_WORKERS_H

#include "base/error.h"

typedef struct symfold_error *workers_task(void *context, size_t index);

// `jobs`, or for 0 the number of CPUs that this process may use.
unsigned workers_count(unsigned jobs);
// Runs `task` for each index below `count`, starting them in order, on up to
// `jobs` threads including the caller's. After a failure no new task starts, and
// the error of the lowest index is returned.
MUST_USE struct symfold_error *workers_run(unsigned jobs, size_t count, workers_task *task,
					   void *context);
// The same on other threads alone, while the caller's runs `tick` ten times a
// second. That lets it report the progress of tasks that take long.
MUST_USE struct symfold_error *workers_run_watched(unsigned jobs, size_t count, workers_task *task,
						   void (*tick)(void *context), void *context);

#endif
