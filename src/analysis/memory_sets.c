#include "analysis/memory_sets.h"

void memory_sets_deinit(memory_sets *sets)
{
	VECTOR_FOR_EACH(process, sets) {
		range_map_deinit(&process->reserved);
		range_map_deinit(&process->committed);
	}
	vector_deinit(sets);
}

static uint64_t bytes_inside(const struct range_map *set, struct range wanted)
{
	uint64_t bytes = 0;
	for (const struct range *range = range_map_next(set, wanted.start);
	     range && range->start < wanted.end; range = range_map_next(set, range->end))
		bytes += MIN_OF(range->end, wanted.end) - MAX_OF(range->start, wanted.start);
	return bytes;
}

static struct symfold_error *add(struct range_map *set, struct range range, uint64_t *added)
{
	*added = range.end - range.start - bytes_inside(set, range);
	return range_map_set(set, range);
}

static struct symfold_error *take_away(struct range_map *set, struct range range, uint64_t *taken)
{
	*taken = bytes_inside(set, range);
	return *taken ? range_map_clear(set, range.start, range.end) : NULL;
}

struct symfold_error *memory_sets_apply(memory_sets *sets, struct process_table *processes,
					const struct memory_event *event, uint32_t *process_out,
					struct memory_amounts *amounts_out)
{
	*amounts_out = (struct memory_amounts){0};
	TRY(process_table_process(processes, event->owner_pid, process_out));
	if (*process_out >= sets->count)
		TRY(vector_resize(sets, processes->processes.count));
	struct process_memory *memory = &sets->items[*process_out];
	struct range range = {.start = event->start,
			      .end = saturating_add(event->start, event->size)};
	if (range.start == range.end)
		return NULL;
	if (event->changes & MEMORY_RESERVE)
		TRY(add(&memory->reserved, range, &amounts_out->reserved));
	if (event->changes & MEMORY_COMMIT)
		TRY(add(&memory->committed, range, &amounts_out->committed));
	if (event->changes & (MEMORY_DECOMMIT | MEMORY_RELEASE))
		TRY(take_away(&memory->committed, range, &amounts_out->decommitted));
	if (event->changes & MEMORY_RELEASE)
		TRY(take_away(&memory->reserved, range, &amounts_out->released));
	return NULL;
}
