// A list of threads, grouped by process, and how much of each part of a window they filled.
#ifndef SYMFOLD_QUERY_LANES_H
#define SYMFOLD_QUERY_LANES_H

#include "query/thread_log.h"

enum lane_order { LANES_BY_WEIGHT, LANES_BY_RUNNING, LANES_BY_WAITING, LANES_BY_START };
#define LANE_ORDER_CHOICES "weight|running|waiting|start"

struct lane_options {
	struct selection range; // only its times
	enum lane_order order;
	// Optional: keeps the threads with this text in their name, their process's name or an id.
	const char *text;
	u32_vector closed_pids; // their threads are left out; borrowed
};

// A thread, or the heading above the threads of a process that has several.
struct lane {
	const struct logged_thread *thread; // for a heading, the first beneath it
	struct thread_weights weights;
	int64_t first_ns;
	uint32_t process_threads; // how many of its process's threads the options keep
	bool is_heading;
};

typedef VECTOR(struct lane) lane_list;

MUST_USE struct symfold_error *lanes_list(const struct thread_log *log,
					  const struct lane_options *options, lane_list *out);

// How much of each of the equal parts of a window some spans cover. Set `window` and `count`,
// and point `covered` at so many zeros.
struct coverage_parts {
	struct time_range window;
	size_t count;
	double *covered; // from 0 to 1
};

void coverage_parts_add(const struct coverage_parts *parts, struct time_range span);
// Takes parts for each state, all with the same window.
void lanes_cover(const struct thread_log *log, const struct logged_thread *thread,
		 const struct coverage_parts by_state[THREAD_STATE_COUNT]);

#endif
