#include "analysis/memory_use.h"

static struct memory_use *use_of(struct event_sink *sink)
{
	return SINK_OWNER(sink, struct memory_use, analysis.sink);
}

static void add_amounts(struct memory_amounts *sum, struct memory_amounts more)
{
	sum->reserved = saturating_add(sum->reserved, more.reserved);
	sum->committed = saturating_add(sum->committed, more.committed);
	sum->decommitted = saturating_add(sum->decommitted, more.decommitted);
	sum->released = saturating_add(sum->released, more.released);
}

static void add_call(struct memory_tally *tally, struct memory_amounts bytes)
{
	add_amounts(&tally->bytes, bytes);
	add_amounts(&tally->calls,
		    (struct memory_amounts){bytes.reserved > 0, bytes.committed > 0,
					    bytes.decommitted > 0, bytes.released > 0});
}

static const char *name_of(const struct analysis *analysis, uint32_t process)
{
	return string_pool_text(&analysis->trace->strings,
				analysis->processes->processes.items[process].name);
}

static struct symfold_error *find_row(struct memory_use *use, uint32_t process, uint32_t pid,
				      uint32_t *out)
{
	*out = map_find_id(&use->process_index, process);
	if (*out != NO_ID)
		return NULL;
	*out = (uint32_t)use->processes.count;
	TRY(vector_push(&use->processes, (struct memory_process){use->analysis.trace_number, pid}));
	return map_set(&use->process_index, process, *out);
}

static struct symfold_error *count_call(struct memory_use *use, uint32_t row, int64_t time_ns,
					struct memory_amounts bytes)
{
	struct memory_process *process = &use->processes.items[row];
	struct time_range time =
		time_slices_get(&use->slices, time_slices_index(&use->slices, time_ns));
	size_t *last = &process->last_interval_plus_one;
	if (!*last || use->intervals.items[*last - 1].time.start_ns != time.start_ns) {
		TRY(vector_push(&use->intervals, (struct memory_interval){time, row}));
		*last = use->intervals.count;
	}
	add_call(&use->intervals.items[*last - 1].tally, bytes);
	add_call(&process->tally, bytes);
	add_call(&use->total, bytes);
	add_amounts(&use->plot[time_range_part(use->scope.range, MEMORY_PLOT_COLUMNS, time_ns)],
		    bytes);
	return NULL;
}

// Calls before the chosen time, and those of other threads, still change the sets.
static struct symfold_error *consume(struct event_sink *sink, const struct event *event)
{
	struct memory_use *use = use_of(sink);
	const struct selection *selection = use->analysis.selection;
	bool in_time = selection_has_time(selection, event->time_ns);
	use->has_events = true;
	if (!in_time && event->time_ns > use->scope.range.end_ns)
		return NULL;
	uint32_t process, row, pid = event->memory.owner_pid;
	struct memory_amounts bytes;
	TRY(memory_sets_apply(&use->sets, use->analysis.processes, &event->memory, &process,
			      &bytes));
	if (!(bytes.reserved | bytes.committed | bytes.decommitted | bytes.released) ||
	    !selection_has_ids(selection, pid, event->tid) ||
	    !selection_has_name(selection, name_of(&use->analysis, process), ""))
		return NULL;
	TRY(find_row(use, process, pid, &row));
	return in_time ? count_call(use, row, event->time_ns, bytes) : NULL;
}

static void forget_trace(struct memory_use *use)
{
	memory_sets_deinit(&use->sets);
	map_deinit(&use->process_index);
}

static struct symfold_error *begin(struct analysis *analysis)
{
	struct memory_use *use = use_of(&analysis->sink);
	forget_trace(use);
	system_scope_begin(&use->scope, analysis);
	use->slices = time_slices_of(analysis, use->scope.range, use->interval_ns);
	return NULL;
}

// Joins the ranges that touch.
static struct symfold_error *keep_ranges(struct memory_use *use, const struct range_map *set,
					 uint32_t row, bool committed)
{
	size_t first = use->ranges.count;
	for (const struct range *range = range_map_next(set, 0); range;
	     range = range_map_next(set, range->end)) {
		if (use->ranges.count > first && vector_last(&use->ranges)->end == range->start)
			vector_last(&use->ranges)->end = range->end;
		else
			TRY(vector_push(&use->ranges, (struct live_range){range->start, range->end,
									  row, committed}));
	}
	return NULL;
}

static struct symfold_error *end(struct analysis *analysis)
{
	struct memory_use *use = use_of(&analysis->sink);
	system_scope_end(&use->scope, analysis);
	VECTOR_FOR_EACH(entry, &use->process_index.entries) {
		uint32_t process = (uint32_t)entry->key, row = (uint32_t)entry->value;
		use->processes.items[row].name = name_of(analysis, process);
		TRY(system_scope_keep(&use->scope, &use->processes.items[row].name));
		if (!use->keeps_ranges)
			continue;
		TRY(keep_ranges(use, &use->sets.items[process].reserved, row, false));
		TRY(keep_ranges(use, &use->sets.items[process].committed, row, true));
	}
	return NULL;
}

void memory_use_init(struct memory_use *use)
{
	*use = (struct memory_use){
		.analysis =
			{
				.sink = {.kinds = EVENT_BIT(EVENT_MEMORY),
					 .consume = consume,
					 .ignores_stacks = true},
				.begin = begin,
				.end = end,
				.wants_names_first = true,
			},
	};
}

void memory_use_deinit(struct memory_use *use)
{
	forget_trace(use);
	vector_deinit(&use->processes);
	vector_deinit(&use->intervals);
	vector_deinit(&use->ranges);
	system_scope_deinit(&use->scope);
}
