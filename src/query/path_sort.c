// Stacks are long and alike, so comparing two of them mostly reads their common callers again.
// Here the ranks of the next few frames of each path are packed into one integer, the paths are
// sorted by that, and only those that are still tied go on to the frames after. No frame is read
// twice.
#include "query/path_sort.h"

#include "base/huge_pages.h"
#include "base/key_sort.h"
#include "base/workers.h"
#include "query/path_repeats.h"

enum { PATHS_PER_TASK = 4096, TIES_PER_JOB = 8, PREFETCH_GROUP = 16 };

// Neighbours in the order so far, which have their first `depth` frames in common.
struct tie {
	uint32_t start, end, depth;
};

typedef VECTOR(struct tie) tie_vector;

struct sorter {
	const struct path_sort *sort;
	unsigned rank_bits, ranks_per_key;
	struct keyed_id *order, *scratch; // of distinct paths
	struct sorted_path *sorted;
	struct tie large_tie;  // the one whose keys all threads are making
	tie_vector small_ties; // each is sorted by one thread
};

static void sorter_deinit(struct sorter *sorter)
{
	free(sorter->order);
	free(sorter->scratch);
	vector_deinit(&sorter->small_ties);
}

uint32_t path_shared_depth(struct path a, struct path b, const struct frame_rank *ranks)
{
	uint32_t depth = 0;
	while (depth < a.depth && path_rank(a, depth, ranks) == path_rank(b, depth, ranks))
		depth++;
	return depth;
}

static uint64_t key_of(const struct sorter *sorter, struct path path, size_t depth)
{
	const struct frame_rank *ranks = sorter->sort->ranks;
	size_t end = depth + sorter->ranks_per_key;
	uint64_t key = 0;
	if (depth && end < path.depth) {
		for (; depth < end; depth++)
			key = key << sorter->rank_bits | ranks[path.tail[depth - 1]].inner;
	}
	for (; depth < end; depth++)
		key = key << sorter->rank_bits | path_rank(path, depth, ranks);
	return key;
}

// The paths lie scattered in memory. Each is asked for two groups ahead of its turn, and its frames
// one group ahead.
static void make_keys(const struct sorter *sorter, struct tie tie)
{
	const struct path *paths = sorter->sort->paths;
	struct keyed_id *order = sorter->order + tie.start;
	size_t count = tie.end - tie.start, lead = MIN_OF(count, PREFETCH_GROUP);
	for (size_t i = 0; i < count + lead; i++) {
		if (i + lead < count)
			__builtin_prefetch(&paths[order[i + lead].id]);
		if (i < count) {
			struct path soon = paths[order[i].id];
			if (soon.depth > 1) {
				size_t last =
					MIN_OF(tie.depth + sorter->ranks_per_key, soon.depth) - 1;
				__builtin_prefetch(&soon.tail[MAX_OF(tie.depth, 1) - 1]);
				__builtin_prefetch(&soon.tail[last - 1]);
			}
		}
		if (i >= lead)
			order[i - lead].key = key_of(sorter, paths[order[i - lead].id], tie.depth);
	}
}

// Sorts a tie by its keys, and appends the ties that remain. The paths are distinct, so those
// with equal keys have more frames.
static struct symfold_error *break_tie(const struct sorter *sorter, struct tie tie,
				       tie_vector *remaining)
{
	const struct keyed_id *order = sorter->order;
	key_sort(sorter->order + tie.start, tie.end - tie.start, sorter->scratch + tie.start);
	uint32_t depth = tie.depth + sorter->ranks_per_key, start = tie.start;
	for (uint32_t i = start + 1; i <= tie.end; i++) {
		if (i < tie.end) {
			uint64_t differing = order[i].key ^ order[start].key;
			if (!differing)
				continue;
			unsigned highest_bit = 63 - (unsigned)__builtin_clzll(differing);
			sorter->sorted[i].shared = depth - 1 - highest_bit / sorter->rank_bits;
		}
		if (i - start > 1)
			TRY(vector_push(remaining, (struct tie){start, i, depth}));
		start = i;
	}
	return monitor_check(sorter->sort->monitor);
}

static struct symfold_error *make_some_keys(void *context, size_t task)
{
	const struct sorter *sorter = context;
	struct tie part = sorter->large_tie;
	part.start += (uint32_t)(task * PATHS_PER_TASK);
	part.end = part.start + MIN_OF(part.end - part.start, PATHS_PER_TASK);
	make_keys(sorter, part);
	return NULL;
}

// Leaves only ties that are small enough to be shared out evenly.
static struct symfold_error *break_large_ties(struct sorter *sorter, uint32_t count)
{
	unsigned jobs = workers_count(sorter->sort->jobs);
	size_t most_paths = MAX_OF(count / (TIES_PER_JOB * jobs), 2 * PATHS_PER_TASK);
	SCOPED_VALUE(vector_deinit) tie_vector ties = {0};
	TRY(count > 1 ? vector_push(&ties, (struct tie){.end = count}) : NULL);
	while (ties.count) {
		struct tie tie = sorter->large_tie = ties.items[--ties.count];
		size_t size = tie.end - tie.start;
		if (size <= most_paths) {
			TRY(vector_push(&sorter->small_ties, tie));
			continue;
		}
		TRY(workers_run(jobs, (size - 1) / PATHS_PER_TASK + 1, make_some_keys, sorter));
		TRY(break_tie(sorter, tie, &ties));
	}
	return NULL;
}

static struct symfold_error *sort_small_tie(void *context, size_t index)
{
	const struct sorter *sorter = context;
	SCOPED_VALUE(vector_deinit) tie_vector ties = {0};
	for (struct tie tie = sorter->small_ties.items[index];; tie = ties.items[--ties.count]) {
		make_keys(sorter, tie);
		TRY(break_tie(sorter, tie, &ties));
		if (!ties.count)
			return NULL;
	}
}

struct symfold_error *path_sort_run(const struct path_sort *sort, sorted_paths *out,
				    uint32_t *positions_out)
{
	SCOPED_VALUE(sorter_deinit) struct sorter sorter = {.sort = sort};
	SCOPED(free) uint32_t *equals = NULL;
	TRY(ALLOCATE_LARGE(equals, sort->count));
	TRY(path_repeats_find(sort, equals, &sorter.rank_bits));
	sorter.ranks_per_key = 64 / sorter.rank_bits;

	uint32_t count = 0;
	for (size_t i = 0; i < sort->count; i++)
		count += equals[i] == i;
	TRY(ALLOCATE_LARGE(sorter.order, (size_t)count + 1));
	TRY(ALLOCATE_LARGE(sorter.scratch, count));
	TRY(vector_resize(out, count));
	sorter.sorted = out->items;
	for (uint32_t i = 0, listed = 0; i < sort->count; i++) {
		sorter.order[listed].id = i;
		listed += equals[i] == i;
	}
	TRY(break_large_ties(&sorter, count));
	unsigned jobs = count > PATHS_PER_TASK ? sort->jobs : 1;
	TRY(workers_run(jobs, sorter.small_ties.count, sort_small_tie, &sorter));

	for (uint32_t i = 0; i < count; i++)
		positions_out[sorter.order[i].id] = i;
	// Backwards, so that the first of equal paths is the one that stays.
	for (uint32_t i = (uint32_t)sort->count; i--;) {
		positions_out[i] = positions_out[equals[i]];
		out->items[positions_out[i]].index = i;
	}
	return NULL;
}
