#include "pipeline/sources.h"

#include "base/map.h"
#include "symbols/source/source_finder.h"

enum { MOST_NOTES = 10 };

typedef VECTOR(struct source_request) source_requests;

static struct source_request request_for(const struct profile *profile, uint32_t module_index,
					 const char *file)
{
	const struct profile_module *module =
		module_index == NO_ID ? NULL : &profile->modules.items[module_index];
	return (struct source_request){
		.symbols = module ? module->line_symbols : NULL,
		.module_path = module ? profile_text(profile, module->path) : "",
		.recorded_unix_ns = profile->start_unix_ns,
		.path = file,
	};
}

static struct symfold_error *find_source(void *pipeline, const struct profile *profile,
					 uint32_t module, const char *file,
					 const struct source_text **out)
{
	struct symbolizer *symbolizer;
	struct source_request request = request_for(profile, module, file);
	TRY(pipeline_symbolizer(pipeline, &symbolizer));
	TRY(symbolizer_find_sources(symbolizer, &request, 1));
	*out = request.text;
	return NULL;
}

struct source_provider pipeline_source_provider(struct pipeline *pipeline)
{
	return (struct source_provider){.find = find_source, .context = pipeline};
}

// A module's files mostly lack their text for one reason, so one file stands for the others.
// One that was found and refused is news in any case.
static struct symfold_error *note_missing_files(struct monitor *monitor,
						const source_requests *requests)
{
	SCOPED_VALUE(map_deinit) struct map noted = {0};
	VECTOR_FOR_EACH(request, requests) {
		const struct source_text *text = request->text;
		if (request->is_kept || noted.entries.count == MOST_NOTES)
			continue;
		uint64_t *is_noted;
		TRY(map_slot(&noted,
			     hash_bytes(bytes_of_string(request->module_path),
					bytes_is(bytes_of_string(text->reason),
						 SOURCE_NOT_FOUND_REASON)),
			     &is_noted));
		if (!*is_noted && text->reason)
			monitor_note(monitor, "no text for %s: %s; %s", request->path, text->reason,
				     text->advice);
		else if (!*is_noted)
			monitor_note(monitor, "%s is not kept, since its code has no symbol file",
				     request->path);
		*is_noted = true;
	}
	return NULL;
}

struct symfold_error *pipeline_fetch_sources(struct pipeline *pipeline,
					     const struct profile *profile, const char *trace_name)
{
	SCOPED_VALUE(vector_deinit) source_requests requests = {0};
	SCOPED_VALUE(map_deinit) struct map seen = {0};
	VECTOR_FOR_EACH(frame, &profile->frames) {
		uint64_t *is_seen;
		TRY(map_slot(&seen, map_key(frame->module, frame->file), &is_seen));
		if (frame->file && !*is_seen)
			TRY(vector_push(&requests,
					request_for(profile, frame->module,
						    profile_text(profile, frame->file))));
		*is_seen = true;
	}
	struct symbolizer *symbolizer;
	TRY(pipeline_symbolizer(pipeline, &symbolizer));
	TRY(symbolizer_find_sources(symbolizer, requests.items, requests.count));
	size_t kept = 0;
	VECTOR_FOR_EACH(request, &requests)
		kept += request->is_kept;
	monitor_note(pipeline->monitor, "%s: %zu of %zu sampled source files are in the cache",
		     trace_name, kept, requests.count);
	return note_missing_files(pipeline->monitor, &requests);
}
