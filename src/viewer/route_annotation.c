// One function's source lines and instructions. A diff has none, so these are the trace's.
#include "pipeline/annotate.h"
#include "viewer/routes.h"
#include "write/annotation.h"

struct symfold_error *route_annotation(struct reply *reply)
{
	const struct view *view = reply->exploration->trace.view;
	struct bytes name = bytes_of_string(reply->request->function);
	if (!name.size)
		return error_create(ERROR_USAGE, "--function: this route needs a function's name");
	SCOPED(free) bool *frames = NULL;
	TRY(exploration_find_frames(reply->exploration, TRACE_RUN, name, &frames));
	struct annotation_options options = ANNOTATION_DEFAULTS;
	options.only_frames = frames;
	options.with_instructions = true;
	SCOPED(annotation_destroy) struct annotation *annotation = NULL;
	TRY(pipeline_annotate(reply->explorer->trace.pipeline, view, options, reply->monitor,
			      &annotation));

	reply_begin(reply);
	json_bool(&reply->json, "has_skid", annotation_has_skid(annotation));
	if (annotation->functions.count) {
		json_begin_object(&reply->json, "function");
		TRY(annotation_write_function(annotation, annotation->functions.items, true,
					      &reply->json));
		json_end_object(&reply->json);
	}
	return reply_end(reply);
}
