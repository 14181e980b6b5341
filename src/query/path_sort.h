// Sorts paths of frames and finds the equal ones, without copying any.
#ifndef SYMFOLD_QUERY_PATH_SORT_H
#define SYMFOLD_QUERY_PATH_SORT_H

#include "base/monitor.h"
#include "base/vector.h"

// A stack with its root frame, which is stored apart from the others.
struct path {
	const uint32_t *tail;
	uint32_t head;
	uint32_t depth; // including the head; 0 if there is none
};

static inline uint32_t path_frame(struct path path, size_t index)
{
	return index ? path.tail[index - 1] : path.head;
}

// Sorted paths lie scattered in memory, so ask for the frames from `index` on ahead of time.
static inline void path_prefetch(struct path path, size_t index)
{
	enum { FRAMES_PER_LINE = 16, MOST_LINES = 6 };
	size_t end = MIN_OF(path.depth, index + FRAMES_PER_LINE * MOST_LINES);
	for (size_t i = MAX_OF(index, 1); i < end; i += FRAMES_PER_LINE)
		__builtin_prefetch(&path.tail[i - 1]);
}

// Where a frame sorts when others follow it, and when it is the last. Frames
// with equal ranks are the same. Ranks start at 1.
struct frame_rank {
	uint32_t inner, last;
};

// 0 past the end.
static inline uint32_t path_rank(struct path path, size_t index, const struct frame_rank *ranks)
{
	if (index >= path.depth)
		return 0;
	const struct frame_rank *rank = &ranks[path_frame(path, index)];
	return index + 1 < path.depth ? rank->inner : rank->last;
}

// The length of the common prefix.
uint32_t path_shared_depth(struct path a, struct path b, const struct frame_rank *ranks);

struct sorted_path {
	uint32_t index;	 // of the first path that is equal to it
	uint32_t shared; // how many frames it has in common with the one before
};

typedef VECTOR(struct sorted_path) sorted_paths;

struct path_sort {
	const struct path *paths;
	size_t count;
	const struct frame_rank *ranks;
	unsigned jobs;
	struct monitor *monitor;
};

// Gives the distinct paths in order, and for each path its position among them.
MUST_USE struct symfold_error *path_sort_run(const struct path_sort *sort, sorted_paths *out,
					     uint32_t *positions_out);

#endif
