#include "analysis/summary.h"

static struct symfold_error *count_unwound(struct summary *summary, const struct event *event,
					   uint32_t thread)
{
	struct replay *replay = summary->analysis.replay;
	uint32_t process = replay->processes.threads.items[thread].process;
	if (replay_lags(replay, process, event->time_ns))
		TRY(replay_catch_up(replay, process, event->time_ns));
	struct unwound unwound;
	return unwinding_apply(&replay->unwinding, space_of_process(process), &event->stack,
			       &summary->unwound, &unwound);
}

static struct symfold_error *count_sample(struct summary *summary, const struct event *event)
{
	struct counted_sample counted;
	TRY(analysis_count(&summary->analysis, event, &counted));
	if (!counted.is_kept)
		return NULL;
	struct summary_type *type = &summary->trace_types.items[event->type];
	type->period = saturating_add(type->period, counted.weight);
	type->period_thousandths += event->sample.weight_thousandths;
	type->samples = saturating_add(type->samples, counted.count);
	// Summed stacks give each sample once for each of its events.
	const struct trace *trace = summary->analysis.trace;
	if ((trace->stacks_only && event->type) || trace->types.items[event->type].repeats_samples)
		return NULL;
	if (counted.origin >= summary->origin_samples.count)
		TRY(vector_resize(&summary->origin_samples, (size_t)counted.origin + 1));
	uint64_t *samples = &summary->origin_samples.items[counted.origin];
	*samples = saturating_add(*samples, counted.count);
	if (event->stack.truncation_plus_one && counted.count)
		unwinding_tally_add_recorded(&summary->unwound, &event->stack);
	return event->stack.context && counted.count ? count_unwound(summary, event, counted.thread)
						     : NULL;
}

static struct symfold_error *consume(struct event_sink *sink, const struct event *event)
{
	struct summary *summary = SINK_OWNER(sink, struct summary, analysis.sink);
	if (event->type >= summary->trace_types.count)
		TRY(vector_resize(&summary->trace_types, summary->analysis.trace->types.count));
	if (event->kind == EVENT_SAMPLE)
		return count_sample(summary, event);
	bool selected;
	TRY(analysis_selects(&summary->analysis, event, &selected));
	summary->trace_types.items[event->type].records += selected;
	return NULL;
}

static struct symfold_error *add_types(struct summary *summary, const struct trace *trace)
{
	TRY(vector_resize(&summary->trace_types, trace->types.count));
	for (size_t i = 0; i < trace->types.count; i++) {
		struct summary_type added = {0}, counted = summary->trace_types.items[i];
		TRY(string_pool_keep(&summary->strings, trace->types.items[i].name, &added.name));
		TRY(string_pool_keep(&summary->strings, trace->types.items[i].unit, &added.unit));
		uint64_t *index_plus_one;
		// Events of one name that measure different things do not add up.
		uint64_t key = hash_pair(hash_pair((uintptr_t)added.name, (uintptr_t)added.unit),
					 trace->types.items[i].quantity);
		TRY(map_slot(&summary->type_of_name, key, &index_plus_one));
		if (!*index_plus_one) {
			TRY(vector_push(&summary->types, added));
			*index_plus_one = summary->types.count;
		}
		struct summary_type *type = &summary->types.items[*index_plus_one - 1];
		uint64_t whole = saturating_add(counted.period, counted.period_thousandths / 1000);
		type->sampled |= trace->types.items[i].sampled;
		type->records += counted.records;
		// The weights of folded text pass for samples, but bytes and times do not.
		type->lacks_samples |=
			trace->lacks_counts && trace->types.items[i].quantity != QUANTITY_UNKNOWN;
		type->samples = saturating_add(type->samples,
					       trace->lacks_counts ? whole : counted.samples);
		type->period = saturating_add(type->period, counted.period);
		type->period_thousandths += counted.period_thousandths;
	}
	summary->trace_types.count = 0;
	return NULL;
}

// What the chosen samples and threads of one process come to.
struct process_tally {
	uint64_t samples;
	uint32_t threads;
};

static struct symfold_error *tally_processes(const struct summary *summary,
					     struct process_tally **out)
{
	const struct replay *replay = summary->analysis.replay;
	const struct process_table *table = &replay->processes;
	SCOPED(free) bool *is_sampled = NULL;
	TRY(ALLOCATE(is_sampled, table->threads.count));
	TRY(ALLOCATE(*out, table->processes.count));
	for (size_t i = 0; i < summary->origin_samples.count; i++) {
		uint32_t thread = replay->origins.items[i].thread;
		struct process_tally *tally = &(*out)[table->threads.items[thread].process];
		tally->samples = saturating_add(tally->samples, summary->origin_samples.items[i]);
		is_sampled[thread] |= summary->origin_samples.items[i] > 0;
	}
	for (uint32_t i = 0; i < table->threads.count; i++)
		(*out)[table->threads.items[i].process].threads +=
			is_sampled[i] ||
			process_table_selects(table, summary->analysis.selection, i);
	return NULL;
}

static struct symfold_error *add_labels(struct summary *summary, const struct trace *trace)
{
	VECTOR_FOR_EACH(origin, &summary->analysis.replay->origins) {
		if (!origin->is_refused)
			TRY(label_list_add(&summary->labels, &trace->strings,
					   label_sets_get(&trace->labels, origin->labels)));
	}
	return NULL;
}

static struct symfold_error *add_processes(struct summary *summary, const struct trace *trace)
{
	const struct process_table *table = summary->analysis.processes;
	const struct selection *selection = summary->analysis.selection;
	SCOPED(free) struct process_tally *tallies = NULL;
	TRY(tally_processes(summary, &tallies));
	for (uint32_t i = 0; i < table->processes.count; i++) {
		const struct process *process = &table->processes.items[i];
		const char *name = string_pool_text(&trace->strings, process->name);
		struct summary_process added = {
			.pid = process->pid,
			.threads = tallies[i].threads,
			.start_ns = process->start_ns,
			.end_ns = process->end_ns,
			.samples = tallies[i].samples,
			.lacks_samples = trace->lacks_counts,
		};
		bool selected = added.threads || process_table_selects_process(table, selection, i);
		if ((!added.samples && !selected) ||
		    (process->pid == NO_ID && (!added.samples || trace->stacks_only)))
			continue;
		TRY(string_pool_keep(&summary->strings, name, &added.name));
		TRY(string_pool_keep(&summary->strings,
				     string_pool_text(&trace->strings, process->command_line),
				     &added.command_line));
		TRY(vector_push(&summary->processes, added));
	}
	summary->origin_samples.count = 0;
	return NULL;
}

static struct symfold_error *end(struct analysis *analysis)
{
	static const char *const architectures[] = {
		[ARCHITECTURE_X86_64] = "x86-64", [ARCHITECTURE_X86] = "x86",
		[ARCHITECTURE_ARM64] = "arm64",	  [ARCHITECTURE_ARM] = "arm",
		[ARCHITECTURE_OTHER] = "other",
	};
	struct summary *summary = SINK_OWNER(analysis, struct summary, analysis);
	const struct trace *trace = analysis->trace;
	if (!summary->trace_count++) {
		summary->format = trace->format;
		summary->architecture = architectures[trace->architecture];
		summary->cpu_count = trace->cpu_count;
		TRY(string_pool_keep(&summary->strings, trace->host, &summary->host));
		TRY(string_pool_keep(&summary->strings, trace->os_release, &summary->os_release));
	}
	int64_t end_ns;
	if (trace->start_unix_ns &&
	    !__builtin_add_overflow(trace->start_unix_ns, trace->duration_ns, &end_ns)) {
		summary->start_unix_ns =
			MIN_OF(summary->start_unix_ns ?: INT64_MAX, trace->start_unix_ns);
		summary->end_unix_ns = MAX_OF(summary->end_unix_ns, end_ns);
	}
	summary->duration_ns = MAX_OF(summary->duration_ns, trace->duration_ns);
	summary->events_total += trace->events_total;
	summary->events_lost = saturating_add(summary->events_lost, trace->events_lost);
	summary->truncated |= trace->truncated;
	summary->damaged |= trace->damaged;
	summary->has_times |= !trace->stacks_only || trace->duration_ns;
	TRY(add_types(summary, trace));
	TRY(add_labels(summary, trace));
	return add_processes(summary, trace);
}

void summary_init(struct summary *summary)
{
	*summary = (struct summary){
		.analysis.sink.kinds = EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_RECORD),
		.analysis.sink.consume = consume,
		.analysis.end = end,
		.analysis.code_kinds = EVENT_BIT(EVENT_IMAGE),
		.analysis.unwinds = true,
	};
}

void summary_deinit(struct summary *summary)
{
	vector_deinit(&summary->types);
	vector_deinit(&summary->processes);
	string_pool_deinit(&summary->strings);
	map_deinit(&summary->type_of_name);
	vector_deinit(&summary->trace_types);
	vector_deinit(&summary->origin_samples);
	label_list_deinit(&summary->labels);
}
