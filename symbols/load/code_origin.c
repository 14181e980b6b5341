#include "symbols/load/code_origin.h"

static struct symfold_error *keep_trace(struct search_context *context, const struct trace **out)
{
	const struct trace *whole = context->trace;
	struct trace trace;
	memset(&trace, 0, sizeof(trace));
	trace.name = whole->name;
	trace.path = whole->path;
	trace.format = whole->format;
	trace.host = whole->host;
	trace.os_release = whole->os_release;
	trace.fingerprint = whole->fingerprint;
	trace.digest = whole->digest;
	trace.modified_unix_ns = whole->modified_unix_ns;
	trace.architecture = whole->architecture;
	trace.start_unix_ns = whole->start_unix_ns;
	trace.clock_origin_ns = whole->clock_origin_ns;
	trace.clock.kind = whole->clock.kind;
	trace.duration_ns = whole->duration_ns;
	const char **texts[] = {&trace.name, &trace.path, &trace.host, &trace.os_release};
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
		TRY(search_context_keep_text(context, texts[i]));
	const void *kept;
	TRY(search_context_keep(context, &trace, sizeof(trace), &kept));
	*out = kept;
	return NULL;
}

struct symfold_error *code_origin_keep(struct search_context *context,
				       const struct loaded_module *loaded,
				       const struct module *recorded,
				       const struct placement *placement,
				       const struct code_origin **out)
{
	struct code_origin origin;
	memset(&origin, 0, sizeof(origin));
	origin.came_in_archive = context->trace->archive;
	origin.module = *recorded;
	origin.id = loaded->id;
	origin.code_digest = loaded->code_digest ?: index_info(loaded->index)->code_digest;
	origin.index = loaded->index;
	*(loaded->is_from_breakpad ? &origin.index_shift : &origin.load_shift) = placement->bias;
	if (placement->segments.count)
		TRY(search_context_keep_segments(context, &placement->segments, &origin.segments));
	struct module *module = &origin.module;
	const char **texts[] = {&module->name, &module->path, &module->anchor_symbol,
				&module->id.name, &module->image_id.name};
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
		TRY(search_context_keep_text(context, texts[i]));
	TRY(keep_trace(context, &origin.trace));
	const void *kept;
	TRY(search_context_keep(context, &origin, sizeof(origin), &kept));
	*out = kept;
	return NULL;
}
