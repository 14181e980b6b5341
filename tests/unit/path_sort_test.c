#include "query/path_sort.h"
#include "unit.h"

enum { FRAMES = 4 };

// Frames 1 and 3 are the same, and frame 0 sorts late when it is the last.
static const struct frame_rank narrow_ranks[FRAMES] = {{1, 4}, {2, 2}, {3, 3}, {2, 2}};
static const struct frame_rank wide_ranks[FRAMES] = {
	{1, UINT32_MAX}, {77, 77}, {1 << 20, 1 << 20}, {77, 77}};

static uint32_t first_difference(struct path a, struct path b, const struct frame_rank *ranks)
{
	uint32_t depth = 0;
	while (depth < a.depth && path_rank(a, depth, ranks) == path_rank(b, depth, ranks))
		depth++;
	return depth;
}

// All frames but about one in `rarity` are the same.
static void check_sort(size_t count, size_t deepest, unsigned rarity,
		       const struct frame_rank *ranks, unsigned jobs)
{
	SCOPED(free) uint32_t *frames = NULL;
	SCOPED(free) uint32_t *positions = NULL;
	SCOPED(free) struct path *paths = NULL;
	assert_ok(ALLOCATE(frames, count * deepest));
	assert_ok(ALLOCATE(positions, count));
	assert_ok(ALLOCATE(paths, count));
	uint64_t seed = count;
	for (size_t i = 0; i < count * deepest; i++)
		frames[i] = unit_random(&seed) % rarity ? 1 : unit_random(&seed) % FRAMES;
	for (size_t i = 0; i < count; i++)
		paths[i] = (struct path){&frames[i * deepest + 1], frames[i * deepest],
					 unit_random(&seed) % (deepest + 1)};

	SCOPED_VALUE(vector_deinit) sorted_paths sorted = {0};
	assert_ok(
		path_sort_run(&(struct path_sort){paths, count, ranks, jobs}, &sorted, positions));
	for (size_t i = 1; i < sorted.count; i++) {
		struct path a = paths[sorted.items[i - 1].index], b = paths[sorted.items[i].index];
		uint32_t shared = first_difference(a, b, ranks);
		assert_int_equal(sorted.items[i].shared, shared);
		assert_true(path_rank(a, shared, ranks) < path_rank(b, shared, ranks));
	}
	for (size_t i = 0; i < count; i++) {
		assert_true(positions[i] < sorted.count);
		uint32_t first = sorted.items[positions[i]].index;
		assert_true(first <= i);
		assert_int_equal(paths[first].depth, paths[i].depth);
		assert_int_equal(first_difference(paths[first], paths[i], ranks), paths[i].depth);
	}
}

static void paths_come_out_distinct_and_in_order(void **state)
{
	static const size_t counts[] = {0, 1, 2, 3, 24, 25, 100, 4096, 4097, 40001};
	for (size_t i = 0; i < ARRAY_LENGTH(counts); i++) {
		check_sort(counts[i], 9, 1, narrow_ranks, 1);
		check_sort(counts[i], 30, 2, narrow_ranks, 3);
		check_sort(counts[i], 14, 1, wide_ranks, 3);
	}
}

static void deep_paths_that_hardly_differ_stay_apart(void **state)
{
	check_sort(3000, 600, 300, narrow_ranks, 1);
	check_sort(3000, 600, 300, wide_ranks, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_come_out_distinct_and_in_order),
		cmocka_unit_test(deep_paths_that_hardly_differ_stay_apart),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
