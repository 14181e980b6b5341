// Reads traces into a profile.
#include "pipeline/event_choice.h"
#include "pipeline/notes.h"
#include "pipeline/pipeline.h"
#include "profile/profile_builder.h"

struct load {
	struct pipeline *pipeline;
	const struct selection *selection; // the part that applies while reading
	unsigned flags;
	struct priorities *priorities;
	struct profile_builder *builder;
};

static struct symfold_error *note_choice(const struct load *load, const struct event_choice *choice)
{
	const struct collector *collector = choice->collector;
	const struct trace *trace = collector->trace;
	if (choice->types.count && !choice->wanted && !(load->flags & LOAD_EVERYTHING))
		TRY(notes_on_other_events(collector, choice->types.items[0]));
	notes_on_losses(trace);
	VECTOR_FOR_EACH(id, &choice->types) {
		const struct event_type *type = &trace->types.items[*id];
		notes_on_stacks(collector, *id);
		if (load->pipeline->options.view.weigh_samples && trace->lacks_counts &&
		    type->quantity != QUANTITY_UNKNOWN)
			monitor_warn(trace->monitor,
				     "%s: it has no counts of samples, so %s stays in %s",
				     trace->name, type->name, type->unit);
		if (load->pipeline->options.managed_only && !type->tells_managed)
			monitor_warn(
				trace->monitor,
				"%s: --managed-only applies to a nettrace's thread-time samples, so all of %s are kept",
				trace->name, type->name);
	}
	return NULL;
}

static struct symfold_error *begin_companion(struct analysis *companion, struct replay *replay)
{
	companion->trace = replay->trace;
	companion->trace_number++;
	companion->replay = replay;
	companion->processes = &replay->processes;
	companion->selection = replay->options.selection;
	TRY(companion->begin ? companion->begin(companion) : NULL);
	return replay_add_listener(replay, &companion->sink);
}

static struct symfold_error *collect(struct load *load, struct source *source,
				     struct collector *collector)
{
	struct pipeline *pipeline = load->pipeline;
	const struct selection *selection = &pipeline->options.view.selection;
	SCOPED_VALUE(event_choice_deinit)
	struct event_choice choice = {
		.collector = collector,
		.wanted = pipeline->options.event,
		.takes_list = load->flags & LOAD_SEVERAL_EVENTS,
	};
	struct derivation_setup setup = {.selection = selection, .priorities = load->priorities};
	TRY(event_choice_start(&choice, source->reader, &setup));
	if (pipeline->companion)
		TRY(begin_companion(pipeline->companion, collector->replay));
	source->ignores_lines = load->flags & LOAD_NO_LINES;
	TRY(source_read(source, &collector->replay->sink, pipeline->options.jobs));
	TRY(event_choice_finish(&choice));
	TRY(pipeline_check_selectable(&collector->replay->processes, selection));
	TRY(collector_finish(collector));
	if (pipeline->companion && pipeline->companion->end)
		TRY(pipeline->companion->end(pipeline->companion));
	pipeline->damaged |= source->trace->damaged;
	TRY(note_choice(load, &choice));
	return profile_builder_add(load->builder, collector, &choice.types);
}

static struct symfold_error *load_source(void *context, struct source *source)
{
	struct load *load = context;
	const struct pipeline_options *options = &load->pipeline->options;
	struct replay_options replay_options = pipeline_replay_options(load->pipeline);
	replay_options.selection = load->selection;
	replay_options.code_kinds = LOCATIONS_KINDS;
	replay_options.keeps_code = load->flags & LOAD_CODE;
	replay_options.keeps_il_maps = !(load->flags & LOAD_NO_LINES);
	TRY(pipeline_symbolizer(load->pipeline, &replay_options.symbolizer));
	SCOPED(replay_destroy) struct replay *replay = NULL;
	TRY(replay_create(source->trace, replay_options, &replay));

	struct collector_options collector_options = {
		.events = options->event,
		.sums_every_event = load->flags & LOAD_EVERYTHING,
		.counts_every_stack = load->flags & LOAD_EVERY_STACK,
		.keep_samples = load->flags & LOAD_SAMPLES,
		.jobs = options->jobs,
	};
	SCOPED(collector_destroy) struct collector *collector = NULL;
	TRY(collector_create(replay, collector_options, &collector));
	return collect(load, source, collector);
}

struct symfold_error *pipeline_load(struct pipeline *pipeline, const trace_paths *paths,
				    unsigned flags, struct profile **out)
{
	static const struct selection everything;
	const struct pipeline_options *options = &pipeline->options;
	TRY(view_options_check(&options->view));
	SCOPED_VALUE(priorities_deinit) struct priorities priorities = {0};
	if (options->event || options->priorities.count)
		TRY(priorities_compile(&options->priorities, &priorities));
	struct profile_options profile_options = {
		.drops_inlines = options->view.naming.no_inlines && !(flags & LOAD_INLINES),
		.all_events = flags & LOAD_EVERYTHING,
		.counts_only = options->view.weigh_samples,
		.jobs = options->jobs,
	};
	SCOPED(profile_builder_destroy) struct profile_builder *builder = NULL;
	TRY(profile_builder_create(profile_options, &builder));

	struct load load = {
		.pipeline = pipeline,
		.selection = flags & LOAD_EVERYTHING ? &everything : &options->view.selection,
		.flags = flags,
		.priorities = &priorities,
		.builder = builder,
	};
	TRY(source_visit_all(paths, options->input_format, pipeline->monitor, load_source, &load));
	TRY(profile_builder_finish(builder, out));
	(*out)->is_selected = !(flags & LOAD_EVERYTHING);
	const struct derived_event *derived =
		options->event ? derived_event_find(options->event) : NULL;
	bool selects =
		selection_limits_time(load.selection) || selection_limits_subjects(load.selection);
	if (derived && !(*out)->events.count && !selects)
		(*out)->missing_events = derived->needs;
	return NULL;
}
