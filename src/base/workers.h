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

#endif
