// A merge sort that keeps each path's common prefix with its predecessor, and the
// rank after that. Most comparisons then read no frame, and none reads a prefix
// twice, which matters because stacks are long and alike.
#include "query/path_sort.h"

#include "base/workers.h"

// A block's stacks stay in the cache while it is sorted. An even number of
// levels leaves it in the array where it started.
enum { BLOCK_LEVELS = 10, BLOCK_PATHS = 1 << BLOCK_LEVELS };

struct sorter {
	const struct path_sort *sort;
	struct sorted_path *from, *to;
	uint32_t *run_lengths; // at each run's start; runs shrink as equal paths meet
	uint32_t *equal_to;    // for each path, itself or an earlier equal one
	size_t width;
};

uint32_t path_shared_depth(struct path a, struct path b, uint32_t known,
			   const struct frame_rank *ranks)
{
	uint32_t depth = known, limit = MIN_OF(a.depth, b.depth);
	while (depth < limit) {
		// Equal frames need no ranks, and can be compared two at a time.
		while (depth && depth + 2 < limit &&
		       !memcmp(a.tail + depth - 1, b.tail + depth - 1, 2 * sizeof(*a.tail)))
			depth += 2;
		if (path_rank(a, depth, ranks) != path_rank(b, depth, ranks))
			break;
		depth++;
	}
	return depth;
}

// Orders two paths that agree as far as is known, and restates the later one's
// prefix against the earlier one.
static int break_tie(const struct path_sort *sort, struct sorted_path *a, struct sorted_path *b)
{
	struct path a_path = sort->paths[a->index], b_path = sort->paths[b->index];
	uint32_t shared = path_shared_depth(a_path, b_path, a->shared + 1, sort->ranks);
	uint32_t a_rank = path_rank(a_path, shared, sort->ranks);
	uint32_t b_rank = path_rank(b_path, shared, sort->ranks);
	struct sorted_path *later = a_rank > b_rank ? a : b;
	later->shared = shared;
	later->rank = MAX_OF(a_rank, b_rank);
	return COMPARE(a_rank, b_rank);
}

static void merge_runs(const struct sorter *sorter, size_t start)
{
	size_t middle = MIN_OF(start + sorter->width, sorter->sort->count);
	struct sorted_path *a = sorter->from + start, *a_end = a + sorter->run_lengths[start];
	struct sorted_path *b = sorter->from + middle, *b_end = b + sorter->run_lengths[middle];
	struct sorted_path *out = sorter->to + start;
	while (a < a_end && b < b_end) {
		int order = COMPARE(b->shared, a->shared)
				    ?: COMPARE(a->rank, b->rank) ?: break_tie(sorter->sort, a, b);
		if (!order)
			sorter->equal_to[b++->index] = a->index;
		*out++ = order > 0 ? *b++ : *a++;
	}
	while (a < a_end)
		*out++ = *a++;
	while (b < b_end)
		*out++ = *b++;
	sorter->run_lengths[start] = (uint32_t)(out - (sorter->to + start));
}

static void next_level(struct sorter *sorter)
{
	struct sorted_path *merged = sorter->to;
	sorter->to = sorter->from;
	sorter->from = merged;
	sorter->width *= 2;
}

static struct symfold_error *sort_block(void *context, size_t index)
{
	struct sorter sorter = *(const struct sorter *)context;
	const struct path_sort *sort = sorter.sort;
	size_t start = index * BLOCK_PATHS, end = MIN_OF(start + BLOCK_PATHS, sort->count);
	for (uint32_t i = (uint32_t)start; i < end; i++) {
		sorter.from[i] =
			(struct sorted_path){i, 0, path_rank(sort->paths[i], 0, sort->ranks)};
		sorter.run_lengths[i] = 1;
		sorter.equal_to[i] = i;
	}
	for (sorter.width = 1; sorter.width < BLOCK_PATHS; next_level(&sorter)) {
		for (size_t run = start; run < end; run += 2 * sorter.width)
			merge_runs(&sorter, run);
	}
	return monitor_check(sort->monitor);
}

static struct symfold_error *merge_pair(void *context, size_t index)
{
	const struct sorter *sorter = context;
	merge_runs(sorter, 2 * index * sorter->width);
	return monitor_check(sorter->sort->monitor);
}

static size_t pieces_of(size_t count, size_t size)
{
	return (count + size - 1) / size;
}

struct symfold_error *path_sort_run(const struct path_sort *sort, sorted_paths *out,
				    uint32_t *positions_out)
{
	SCOPED(free) struct sorted_path *arrays = NULL;
	SCOPED(free) uint32_t *run_lengths = NULL;
	SCOPED(free) uint32_t *equal_to = NULL;
	TRY(ALLOCATE(arrays, 2 * sort->count));
	TRY(ALLOCATE(run_lengths, sort->count + 1));
	TRY(ALLOCATE(equal_to, sort->count));
	struct sorter sorter = {
		sort, arrays, arrays + sort->count, run_lengths, equal_to, BLOCK_PATHS,
	};
	TRY(workers_run(sort->jobs, pieces_of(sort->count, BLOCK_PATHS), sort_block, &sorter));
	for (; sorter.width < sort->count; next_level(&sorter))
		TRY(workers_run(sort->jobs, pieces_of(sort->count, 2 * sorter.width), merge_pair,
				&sorter));

	TRY(vector_append(out, sorter.from, run_lengths[0]));
	for (uint32_t i = 0; i < out->count; i++)
		positions_out[out->items[i].index] = i;
	for (size_t i = 0; i < sort->count; i++)
		positions_out[i] = positions_out[equal_to[i]];
	return NULL;
}
