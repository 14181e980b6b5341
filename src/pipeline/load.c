// Reads traces into a profile.
#include "pipeline/event_choice.h"
#include "pipeline/notes.h"
#include "pipeline/pipeline.h"
#include "pipeline/read_ahead.h"
#include "profile/profile_builder.h"

struct load {
	struct pipeline *pipeline;
	const struct selection *selection; // the part that applies while reading
	unsigned flags;
	struct symbolizer *symbolizer;
	struct profile_builder *builder;
	const struct derived_event *derived; // the chosen event, if it is one
	const char *needed_events;	     // for it, as the last trace's format calls them
};

// One trace on its way into the profile.
struct trace_load {
	struct source *source;
	struct priorities priorities; // matching changes them, so traces cannot share any
	struct replay *replay;
	struct collector *collector;
	struct event_choice choice;
};

static void trace_load_destroy(void *state)
{
	struct trace_load *trace = state;
	event_choice_deinit(&trace->choice);
	collector_destroy(trace->collector);
	replay_destroy(trace->replay);
	priorities_deinit(&trace->priorities);
	free(trace);
}

DEFINE_SCOPED(trace_load_destroy, struct trace_load)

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

static struct symfold_error *trace_load_create(const struct load *load, struct source *source,
					       unsigned jobs, struct trace_load **out)
{
	const struct pipeline_options *options = &load->pipeline->options;
	SCOPED(trace_load_destroy) struct trace_load *trace = NULL;
	TRY(ALLOCATE(trace, 1));
	trace->source = source;
	if (options->event)
		TRY(priorities_compile(&options->priorities, &trace->priorities));
	struct replay_options replay_options = pipeline_replay_options(load->pipeline);
	replay_options.selection = load->selection;
	replay_options.code_kinds = LOCATIONS_KINDS;
	replay_options.keeps_code = load->flags & LOAD_CODE;
	replay_options.keeps_il_maps = !(load->flags & LOAD_NO_LINES);
	replay_options.symbolizer = load->symbolizer;
	TRY(replay_create(source->trace, replay_options, &trace->replay));

	struct collector_options collector_options = {
		.events = options->event,
		.sums_every_event = load->flags & LOAD_EVERYTHING,
		.counts_every_stack = load->flags & LOAD_EVERY_STACK,
		.keep_samples = load->flags & LOAD_SAMPLES,
		.jobs = jobs,
	};
	TRY(collector_create(trace->replay, collector_options, &trace->collector));
	trace->choice = (struct event_choice){
		.collector = trace->collector,
		.wanted = options->event,
		.takes_list = load->flags & LOAD_SEVERAL_EVENTS,
	};
	*out = TAKE(trace);
	return NULL;
}

// Unless there is a companion, this changes nothing that traces share but the symbolizer.
static struct symfold_error *read_trace(const struct load *load, struct trace_load *trace)
{
	const struct pipeline *pipeline = load->pipeline;
	const struct selection *selection = &pipeline->options.view.selection;
	struct derivation_setup setup = {.selection = selection, .priorities = &trace->priorities};
	TRY(event_choice_start(&trace->choice, trace->source->reader, &setup));
	if (pipeline->companion)
		TRY(begin_companion(pipeline->companion, trace->replay));
	trace->source->ignores_lines = load->flags & LOAD_NO_LINES;
	TRY(source_read(trace->source, &trace->replay->sink, trace->collector->options.jobs));
	TRY(event_choice_finish(&trace->choice));
	TRY(pipeline_check_selectable(&trace->replay->processes, selection));
	return collector_finish(trace->collector);
}

static struct symfold_error *read_early(void *context, struct source *source, unsigned jobs,
					void **state_out)
{
	struct trace_load *trace;
	TRY(trace_load_create(context, source, jobs, &trace));
	*state_out = trace;
	replay_withhold_symbols(trace->replay, true);
	TRY(read_trace(context, trace));
	replay_withhold_symbols(trace->replay, false);
	return NULL;
}

static struct symfold_error *finish_trace(void *context, void *state)
{
	struct load *load = context;
	struct trace_load *trace = state;
	struct pipeline *pipeline = load->pipeline;
	if (pipeline->companion && pipeline->companion->end)
		TRY(pipeline->companion->end(pipeline->companion));
	pipeline->damaged |= trace->source->trace->damaged;
	const struct derived_event *derived = load->derived;
	const struct event_advice *advice =
		derived && derived->advise ? derived->advise(trace->source->trace) : NULL;
	if (derived)
		load->needed_events = advice ? advice->name : derived->needs;
	TRY(note_choice(load, &trace->choice));
	return profile_builder_add(load->builder, trace->collector, &trace->choice.types);
}

static struct symfold_error *load_source(void *context, struct source *source)
{
	const struct load *load = context;
	SCOPED(trace_load_destroy) struct trace_load *trace = NULL;
	TRY(trace_load_create(load, source, load->pipeline->options.jobs, &trace));
	TRY(read_trace(load, trace));
	return finish_trace(context, trace);
}

struct symfold_error *pipeline_load(struct pipeline *pipeline, const trace_paths *paths,
				    unsigned flags, struct profile **out)
{
	static const struct selection everything;
	const struct pipeline_options *options = &pipeline->options;
	TRY(view_options_check(&options->view));
	// A bad rule is told before any trace is read.
	SCOPED_VALUE(priorities_deinit) struct priorities priorities = {0};
	if (options->priorities.count)
		TRY(priorities_compile(&options->priorities, &priorities));
	struct profile_options profile_options = {
		.drops_inlines = options->view.naming.no_inlines && !(flags & LOAD_INLINES),
		.names_only = (flags & LOAD_NAMES_ONLY) == LOAD_NAMES_ONLY,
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
		.builder = builder,
		.derived = derived_event_find(bytes_of_string(options->event)),
	};
	TRY(pipeline_symbolizer(pipeline, &load.symbolizer));
	struct read_ahead plan = {
		.paths = paths,
		.format = options->input_format,
		// A companion must see one trace after the other.
		.jobs = pipeline->companion ? 1 : options->jobs,
		.monitor = pipeline->monitor,
		.context = &load,
		.visit = load_source,
		.read = read_early,
		.finish = finish_trace,
		.destroy = trace_load_destroy,
	};
	TRY(read_ahead_run(&plan));
	TRY(profile_builder_finish(builder, out));
	(*out)->is_selected = !(flags & LOAD_EVERYTHING);
	bool selects =
		selection_limits_time(load.selection) || selection_limits_subjects(load.selection);
	if (!(*out)->events.count && !selects)
		(*out)->missing_events = load.needed_events;
	return NULL;
}
