#include "pipeline/pipeline.h"

#include "pipeline/notes.h"

void pipeline_deinit(struct pipeline *pipeline)
{
	symbolizer_destroy(TAKE(pipeline->symbolizer));
	vector_deinit(&pipeline->options.priorities);
	vector_deinit(&pipeline->options.symbols.symbol_paths);
	vector_deinit(&pipeline->options.symbols.sysroots);
	view_options_deinit(&pipeline->options.view);
}

struct symfold_error *pipeline_symbolizer(struct pipeline *pipeline, struct symbolizer **out)
{
	pipeline->options.symbols.jobs = pipeline->options.jobs;
	if (!pipeline->symbolizer)
		TRY(symbolizer_create(&pipeline->options.symbols, pipeline->monitor,
				      &pipeline->symbolizer));
	*out = pipeline->symbolizer;
	return NULL;
}

struct symfold_error *pipeline_view(struct pipeline *pipeline, const struct profile *profile,
				    struct view **out)
{
	struct view_options options = pipeline->options.view;
	options.jobs = pipeline->options.jobs;
	// Without samples, the time range was applied while reading.
	if (!profile->samples.count)
		options.selection.has_start = options.selection.has_end = false;

	SCOPED(view_destroy) struct view *view = NULL;
	TRY(view_create(profile, &options, pipeline->monitor, &view));
	if (profile->events.count && !view->rows.count)
		monitor_warn(pipeline->monitor,
			     "no sample is left by the options given; "
			     "`symfold info` lists the processes and the duration");
	if (!pipeline->options.symbols.no_symbols)
		TRY(notes_on_missing_names(view, pipeline->monitor));
	*out = TAKE(view);
	return NULL;
}
