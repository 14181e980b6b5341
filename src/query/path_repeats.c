#include "query/path_repeats.h"

#include "base/hash.h"
#include "base/huge_pages.h"
#include "base/workers.h"

enum { PATHS_PER_TASK = 4096, PATHS_PER_BATCH = 32, RANKS_PER_HASH = 256 };

// All threads share one table, which never grows. A path's hash is stored before its slot is.
struct finder {
	const struct path_sort *sort;
	struct hash128 *hashes;
	_Atomic uint32_t *slots; // paths, plus one
	size_t slot_count;
	_Atomic uint32_t ranks_ored;
	uint32_t *equals;
};

static struct hash128 hash_path(struct path path, const struct frame_rank *ranks,
				uint32_t *ranks_ored)
{
	uint32_t part[1 + RANKS_PER_HASH], ored = path_rank(path, 0, ranks);
	part[0] = ored;
	uint64_t seed = 0;
	for (size_t done = 0, tail_depth = path.depth - (path.depth > 0);;) {
		size_t count = MIN_OF(tail_depth - done, RANKS_PER_HASH);
		for (size_t i = 0; i < count; i++)
			ored |= part[1 + i] = ranks[path.tail[done + i]].inner;
		done += count;
		if (done == tail_depth && count)
			ored |= part[count] = ranks[path.tail[done - 1]].last;
		struct hash128 hash =
			hash_bytes128(bytes_of(part, (1 + count) * sizeof(*part)), seed);
		if (done == tail_depth) {
			*ranks_ored |= ored;
			return hash;
		}
		seed = hash.low;
		part[0] = (uint32_t)hash.high;
	}
}

static size_t home_slot(const struct finder *finder, size_t path)
{
	return (size_t)((unsigned __int128)finder->hashes[path].low * finder->slot_count >> 64);
}

static uint32_t find_or_insert(struct finder *finder, uint32_t path)
{
	struct hash128 hash = finder->hashes[path];
	for (size_t slot = home_slot(finder, path);;
	     slot = slot + 1 < finder->slot_count ? slot + 1 : 0) {
		uint32_t held = finder->slots[slot];
		if (!held && atomic_compare_exchange_strong(&finder->slots[slot], &held, path + 1))
			return path;
		struct hash128 other = finder->hashes[held - 1];
		if (other.low == hash.low && other.high == hash.high)
			return held - 1;
	}
}

// Each step asks memory for what the next one needs, for the whole batch at once.
static void add_batch(struct finder *finder, size_t start, size_t end, uint32_t *ranks_ored)
{
	for (size_t i = start; i < end; i++) {
		finder->hashes[i] =
			hash_path(finder->sort->paths[i], finder->sort->ranks, ranks_ored);
		__builtin_prefetch((const void *)&finder->slots[home_slot(finder, i)]);
	}
	for (size_t i = start; i < end; i++)
		__builtin_prefetch(&finder->hashes[(finder->slots[home_slot(finder, i)] ?: 1) - 1]);
	for (size_t i = start; i < end; i++)
		finder->equals[i] = find_or_insert(finder, (uint32_t)i);
}

static struct symfold_error *add_paths(void *context, size_t task)
{
	struct finder *finder = context;
	size_t end = MIN_OF((task + 1) * PATHS_PER_TASK, finder->sort->count);
	uint32_t ranks_ored = 0;
	for (size_t start = task * PATHS_PER_TASK; start < end; start += PATHS_PER_BATCH)
		add_batch(finder, start, MIN_OF(start + PATHS_PER_BATCH, end), &ranks_ored);
	finder->ranks_ored |= ranks_ored;
	return monitor_check(finder->sort->monitor);
}

struct symfold_error *path_repeats_find(const struct path_sort *sort, uint32_t *equals_out,
					unsigned *rank_bits_out)
{
	SCOPED(free) struct hash128 *hashes = NULL;
	SCOPED(free) _Atomic uint32_t *slots = NULL;
	TRY(ALLOCATE_LARGE(hashes, sort->count));
	TRY(ALLOCATE_LARGE(slots, 2 * sort->count));
	struct finder finder = {
		.sort = sort,
		.hashes = hashes,
		.slots = slots,
		.slot_count = 2 * sort->count,
		.equals = equals_out,
	};
	TRY(workers_run(sort->jobs, (sort->count + PATHS_PER_TASK - 1) / PATHS_PER_TASK, add_paths,
			&finder));
	*rank_bits_out = 32 - (unsigned)__builtin_clz(finder.ranks_ored | 1);
	return NULL;
}
