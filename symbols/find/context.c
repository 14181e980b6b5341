#include "symbols/find/context.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "symbols/formats.h"

struct symfold_error *search_context_init(struct search_context *context,
					  const struct symbol_options *options,
					  struct monitor *monitor)
{
	context->options = *options;
	context->monitor = monitor;
	if (options->no_symbols)
		return NULL;

	VECTOR_FOR_EACH(sysroot, &options->sysroots) {
		if (access(*sysroot, X_OK))
			return error_errno("cannot use the sysroot %s", *sysroot);
		TRY(vector_push(&context->roots, *sysroot));
	}
	TRY(vector_push(&context->roots, ""));
	TRY(ALLOCATE(context->kallsyms, context->roots.count));
	TRY(cache_open(options->cache_directory, options->origin, &context->cache));
	struct finder_options finding = {
		.symbol_paths = options->symbol_paths.items,
		.symbol_path_count = options->symbol_paths.count,
		.servers = options->servers,
		.most_bytes = symbol_file_most_bytes,
		.offline = options->offline,
		.retry_misses = options->retry_misses,
	};
	return finder_create(&finding, context->cache, monitor, &context->finder);
}

void search_context_deinit(struct search_context *context)
{
	finder_destroy(context->finder);
	cache_destroy(context->cache);
	for (size_t i = 0; context->kallsyms && i < context->roots.count; i++)
		buffer_deinit(&context->kallsyms[i].text);
	free(context->kallsyms);
	vector_deinit(&context->roots);
	string_pool_deinit(&context->kept);
	map_deinit(&context->facts_of_file);
	perf_maps_deinit(&context->perf_maps);
	listings_deinit(&context->listings);
	vector_deinit(&context->jit_folders.sysroot_maps);
	manifest_deinit(&context->manifest);
	manifest_deinit(&context->unsealed_manifest);
}

static bool has_fingerprint(const struct search_context *context)
{
	return context->fingerprint.low || context->fingerprint.high;
}

// A trace's entries lie in a folder that is named after its first bytes, which traces may share.
// So each entry's variant also has a seal: the digest of the whole trace, or the time of its
// first event for what is needed before the whole has been read.
static uint64_t early_seal_of(const struct trace *trace)
{
	return (uint64_t)trace->clock_origin_ns;
}

// A manifest has no label. A label comes from the trace, so only its hash may name a file.
static struct cache_key key_of(const struct search_context *context, const char *label,
			       const uint64_t *seal, char variant[CACHE_VARIANT_MOST_BYTES])
{
	int size = 0;
	variant[0] = '\0';
	if (label)
		size = snprintf(variant, CACHE_VARIANT_MOST_BYTES, "%016" PRIx64,
				hash_bytes(bytes_of_string(label), 0));
	if (seal)
		snprintf(variant + size, CACHE_VARIANT_MOST_BYTES - (size_t)size, "%s%016" PRIx64,
			 label ? "-" : "", *seal);
	return cache_key_of_trace(label ? CACHE_SIDE_FILE : CACHE_MANIFEST, context->fingerprint,
				  variant);
}

static bool read_entry(const struct search_context *context, const char *label,
		       const uint64_t *seal, struct buffer *path, struct bytes *content)
{
	char variant[CACHE_VARIANT_MOST_BYTES];
	struct cache_key key = key_of(context, label, seal, variant);
	return context->has_stored_files && cache_read(context->cache, &key, path, content);
}

static struct symfold_error *store_entry(const struct search_context *context, const char *label,
					 uint64_t seal, struct bytes content)
{
	char variant[CACHE_VARIANT_MOST_BYTES];
	struct cache_key key = key_of(context, label, &seal, variant);
	return has_fingerprint(context) ? cache_add_bytes(context->cache, &key, content, NULL)
					: NULL;
}

static struct symfold_error *read_manifest(struct search_context *context, const uint64_t *seal,
					   struct manifest *out)
{
	manifest_deinit(out);
	SCOPED_VALUE(file_unmap) struct bytes text = {0};
	if (!read_entry(context, NULL, seal, NULL, &text))
		return NULL;
	SCOPED(error_destroy) struct symfold_error *err = manifest_parse(out, text);
	if (!err && seal && out->is_format_1)
		err = error_create(ERROR_DAMAGED, "its format does not fit its name");
	if (error_is_fatal(err))
		return TAKE(err);
	if (err) {
		monitor_warn(context->monitor, "%s: ignoring its stored manifest: %s",
			     context->trace->name, error_message(err));
		manifest_deinit(out);
	}
	return NULL;
}

struct symfold_error *search_context_select(struct search_context *context,
					    const struct trace *trace)
{
	struct hash128 fingerprint = trace ? trace->fingerprint : (struct hash128){0};
	uint64_t seal = trace ? trace->digest ?: early_seal_of(trace) : 0;
	context->trace = trace;
	if (has_fingerprint(context) && fingerprint.low == context->fingerprint.low &&
	    fingerprint.high == context->fingerprint.high && seal == context->seal)
		return NULL;

	context->fingerprint = fingerprint;
	context->seal = seal;
	context->manifest_changed = false;
	struct cache_key key = cache_key_of_trace(CACHE_MANIFEST, fingerprint, "");
	context->has_stored_files =
		has_fingerprint(context) && cache_has_folder(context->cache, &key);
	listings_deinit(&context->listings);
	context->jit_folders.trace_path = NULL;
	perf_maps_forget_paths(&context->perf_maps);
	TRY(read_manifest(context, &seal, &context->manifest));
	return read_manifest(context, NULL, &context->unsealed_manifest);
}

struct symfold_error *search_context_save(struct search_context *context)
{
	if (!context->manifest_changed)
		return NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	manifest_append_text(&text, &context->manifest);
	context->manifest_changed = false;
	return buffer_check(&text)
		       ?: store_entry(context, NULL, context->seal, buffer_bytes(&text));
}

bool search_context_read_file(const struct search_context *context, const char *label,
			      struct buffer *path, struct bytes *content)
{
	if (!context->trace)
		return false;
	uint64_t early_seal = early_seal_of(context->trace);
	return read_entry(context, label, &context->seal, path, content) ||
	       (early_seal != context->seal &&
		read_entry(context, label, &early_seal, path, content)) ||
	       read_entry(context, label, NULL, path, content);
}

struct symfold_error *search_context_store_file(const struct search_context *context,
						const char *label, struct bytes content)
{
	return store_entry(context, label, context->seal, content);
}

struct symfold_error *search_context_store_early_file(const struct search_context *context,
						      const char *label, struct bytes content)
{
	return store_entry(context, label, early_seal_of(context->trace), content);
}

struct symfold_error *search_context_keep(struct search_context *context, const void *value,
					  size_t size, const void **out)
{
	uint32_t id;
	TRY(string_pool_intern(&context->kept, bytes_of(value, size), &id));
	*out = string_pool_bytes(&context->kept, id).data;
	return NULL;
}

struct symfold_error *search_context_keep_text(struct search_context *context, const char **text)
{
	return *text ? string_pool_keep(&context->kept, *text, text) : NULL;
}

struct symfold_error *search_context_keep_segments(struct search_context *context,
						   const struct segment_table *table,
						   const struct segment_table **out)
{
	// Member by member, so that equal tables have equal padding.
	struct segment_table copy;
	memset(&copy, 0, sizeof(copy));
	copy.count = table->count;
	copy.offsets_known = table->offsets_known;
	for (uint32_t i = 0; i < table->count; i++) {
		copy.items[i].address = table->items[i].address;
		copy.items[i].offset = table->items[i].offset;
		copy.items[i].size = table->items[i].size;
		copy.items[i].executable = table->items[i].executable;
	}
	const void *kept;
	TRY(search_context_keep(context, &copy, sizeof(copy), &kept));
	*out = kept;
	return NULL;
}
