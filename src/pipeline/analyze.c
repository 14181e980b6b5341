// Reads traces into a report over events.
#include "pipeline/pipeline.h"

// Keeps a process table up to date ahead of the next sink, if there is one.
struct tracking_sink {
	struct event_sink sink;
	struct process_table processes;
	struct event_sink *next;
};

struct run {
	struct pipeline *pipeline;
	struct analysis *analysis;
	bool found_selected; // some trace has a process or thread that the options choose
};

static struct symfold_error *track(struct event_sink *sink, const struct event *event)
{
	struct tracking_sink *tracking = SINK_OWNER(sink, struct tracking_sink, sink);
	if (EVENT_BIT(event->kind) & PROCESS_TABLE_KINDS)
		TRY(process_table_apply(&tracking->processes, event));
	// In the preview: only a recording of the whole machine sees the idle thread leave.
	if (event->kind == EVENT_SWITCH && !event->context_switch.old_tid && !tracking->next)
		tracking->processes.trace->whole_machine = true;
	return tracking->next ? event_emit(tracking->next, event) : NULL;
}

static struct tracking_sink tracking_sink_of(struct trace *trace, struct event_sink *next)
{
	struct tracking_sink tracking = {.processes = {.trace = trace}, .next = next};
	if (next)
		tracking.sink = *next;
	tracking.sink.kinds |= PROCESS_TABLE_KINDS;
	tracking.sink.consume = track;
	return tracking;
}

static void tracking_sink_deinit(struct tracking_sink *tracking)
{
	process_table_deinit(&tracking->processes);
}

// Enters the processes that were running from the start under their final names.
static struct symfold_error *learn_names(struct source *source, unsigned jobs,
					 struct analysis *analysis)
{
	SCOPED(trace_destroy) struct trace *scratch = NULL;
	TRY(trace_create(source->trace->name, NULL, &scratch));
	SCOPED_VALUE(tracking_sink_deinit)
	struct tracking_sink preview = tracking_sink_of(scratch, NULL);
	preview.sink.ignores_stacks = true;
	preview.sink.kinds |= analysis->sink.kinds & EVENT_BIT(EVENT_SWITCH);
	TRY(source_preview(source, scratch, &preview.sink, jobs));
	analysis->duration_ns = scratch->duration_ns;
	analysis->events_lost = scratch->events_lost;
	source->trace->whole_machine = scratch->whole_machine;
	VECTOR_FOR_EACH(process, &preview.processes.processes) {
		struct event event = {
			.kind = EVENT_PROCESS, .action = ACTION_RUNDOWN, .pid = process->pid};
		event.process.name = string_pool_bytes(&scratch->strings, process->name);
		if (!process->start_ns && !scratch->names_threads)
			TRY(process_table_apply(analysis->processes, &event));
	}
	return NULL;
}

static bool has_selected(const struct analysis *analysis)
{
	const struct process_table *table = analysis->processes;
	const struct selection *selection = analysis->selection;
	bool found = !selection_limits_threads(selection);
	for (uint32_t thread = 0; thread < table->threads.count && !found; thread++)
		found = process_table_selects(table, selection, thread);
	VECTOR_FOR_EACH(process, &table->processes)
		found |= selection_has_ids(selection, process->pid, NO_ID) &&
			 selection_has_name(selection,
					    string_pool_text(&table->trace->strings, process->name),
					    "");
	return found;
}

static struct symfold_error *analyze_source(void *context, struct source *source)
{
	struct run *run = context;
	const struct pipeline_options *options = &run->pipeline->options;
	struct analysis *analysis = run->analysis;
	SCOPED_VALUE(tracking_sink_deinit)
	struct tracking_sink tracking = tracking_sink_of(source->trace, &analysis->sink);
	analysis->trace = source->trace;
	analysis->trace_number++;
	analysis->duration_ns = 0;
	analysis->events_lost = 0;
	analysis->processes = &tracking.processes;
	analysis->selection = &options->view.selection;

	bool worth_a_pass = source->reader->names_processes_late && *source->trace->path;
	if (analysis->wants_names_first || (analysis->prefers_names_first && worth_a_pass) ||
	    analysis->selection->process_names.count)
		TRY(learn_names(source, options->jobs, analysis));
	if (analysis->begin)
		TRY(analysis->begin(analysis));
	TRY(source_read(source, &tracking.sink, options->jobs));
	run->pipeline->damaged |= source->trace->damaged;
	run->found_selected |= has_selected(analysis);
	if (analysis->selection->has_start && !source->trace->lacks_times &&
	    !source->trace->stacks_only &&
	    analysis->selection->start_ns >
		    MAX_OF(source->trace->duration_ns, analysis->duration_ns))
		monitor_warn(run->pipeline->monitor, "%s: it ends at %.3f ms, before --start",
			     source->trace->name, (double)source->trace->duration_ns / 1e6);
	return analysis->end ? analysis->end(analysis) : NULL;
}

struct symfold_error *pipeline_analyze(struct pipeline *pipeline, const trace_paths *paths,
				       struct analysis *analysis)
{
	struct run run = {pipeline, analysis};
	TRY(source_visit_all(paths, pipeline->options.input_format, pipeline->monitor,
			     analyze_source, &run));
	if (!run.found_selected)
		monitor_warn(
			pipeline->monitor,
			"no process or thread of this report matches --process, --pid and --tid; `symfold info` lists the processes");
	return NULL;
}
