// Which processes, threads, labels and times the user asked about.
#ifndef SYMFOLD_MODEL_SELECTION_H
#define SYMFOLD_MODEL_SELECTION_H

#include "base/string_pool.h"
#include "model/labels.h"

// A zeroed selection keeps everything. Within a list any item may match.
struct selection {
	VECTOR(const char *) process_names;
	u32_vector pids, tids;
	// Each is KEY=VALUE. One key's values are alternatives, and every key must match.
	VECTOR(const char *) labels;
	bool has_start, has_end;
	int64_t start_ns, end_ns;
};

// What is known of where a sample or an event came from. Names are ids in `strings`.
struct selection_subject {
	uint32_t pid, tid;
	const struct string_pool *strings;
	uint32_t process_name, command; // see `struct thread`
	struct label_set labels;
};

void selection_deinit(struct selection *selection);
// ERROR_USAGE if it contradicts itself.
MUST_USE struct symfold_error *selection_check(const struct selection *selection);
// A thread whose pid is unknown answers to its tid, as a main thread does.
bool selection_has_ids(const struct selection *selection, uint32_t pid, uint32_t tid);
// Ignores case and a final ".exe". A thread's command counts too.
bool selection_has_name(const struct selection *selection, const char *process_name,
			const char *command);
// All of the above, and the labels.
bool selection_has_subject(const struct selection *selection,
			   const struct selection_subject *subject);
// Both ends are included.
bool selection_has_time(const struct selection *selection, int64_t time_ns);
// Cuts a sample down to the range, and tells whether anything is left. A weight of time keeps
// its overlap with the range, but only a sample that was taken within the range keeps its count.
bool selection_clip(const struct selection *selection, bool weight_is_time, int64_t time_ns,
		    uint64_t *weight, uint64_t *count);

static inline bool selection_limits_time(const struct selection *selection)
{
	return selection->has_start || selection->has_end;
}

static inline bool selection_limits_threads(const struct selection *selection)
{
	return selection->process_names.count || selection->pids.count || selection->tids.count;
}

static inline bool selection_limits_subjects(const struct selection *selection)
{
	return selection_limits_threads(selection) || selection->labels.count;
}

#endif
