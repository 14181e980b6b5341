#include "pipeline/annotate.h"

#include "pipeline/sources.h"

struct symfold_error *pipeline_annotate(struct pipeline *pipeline, const struct view *view,
					struct annotation_options options, struct monitor *monitor,
					struct annotation **out)
{
	options.name_style = pipeline->options.view.naming.style;
	options.sources = pipeline_source_provider(pipeline);
	TRY(pipeline_symbolizer(pipeline, &options.symbolizer));
	return annotation_create(view, &options, monitor, out);
}
