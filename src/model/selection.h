// Which processes, threads and times the user asked about.
#ifndef SYMFOLD_MODEL_SELECTION_H
#define SYMFOLD_MODEL_SELECTION_H

#include "base/vector.h"

// A zeroed selection keeps everything. Within a list any item may match.
struct selection {
	VECTOR(const char *) process_names;
	u32_vector pids, tids;
	bool has_start, has_end;
	int64_t start_ns, end_ns;
};

void selection_deinit(struct selection *selection);
// ERROR_USAGE if it contradicts itself.
MUST_USE struct symfold_error *selection_check(const struct selection *selection);
// A thread whose pid is unknown answers to its tid, as a main thread does.
bool selection_has_ids(const struct selection *selection, uint32_t pid, uint32_t tid);
// Ignores case and a final ".exe". On Linux a thread's own name counts too.
bool selection_has_name(const struct selection *selection, const char *process_name,
			const char *thread_name);
// Both ends are included.
bool selection_has_time(const struct selection *selection, int64_t time_ns);
// How much of the span that starts at `time_ns` lies within the range.
uint64_t selection_overlap_ns(const struct selection *selection, int64_t time_ns, uint64_t span_ns);

static inline bool selection_limits_time(const struct selection *selection)
{
	return selection->has_start || selection->has_end;
}

static inline bool selection_limits_threads(const struct selection *selection)
{
	return selection->process_names.count || selection->pids.count || selection->tids.count;
}

#endif
