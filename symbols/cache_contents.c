#include "symbols/cache_contents.h"

#include <sys/stat.h>

#include "base/file.h"
#include "cache/disk.h"
#include "symbols/index/sources.h"
#include "symbols/load/indexer_process.h"
#include "symbols/load/stored_index.h"

static struct symfold_error *check_index(const struct cache_key *key, struct bytes content)
{
	SCOPED(index_destroy) struct index *index = NULL;
	SCOPED(error_destroy) struct symfold_error *err = index_open(content, &index);
	// Another version of symfold may share the cache.
	if (error_is(err, ERROR_UNSUPPORTED) && index_probe(content))
		return NULL;
	if (!err && !stored_index_fits_key(index, key))
		return error_create(ERROR_DAMAGED, "the index of another module, or of a part");
	return TAKE(err);
}

struct symfold_error *symbols_check_cache_entry(void *context, const struct cache_key *key, int fd,
						struct bytes content)
{
	if (cache_kind_is_symbol_file(key->kind))
		return symbol_file_check(context, key, fd, content);
	if (key->kind == CACHE_INDEX)
		return check_index(key, content);
	SCOPED_VALUE(manifest_deinit) struct manifest manifest = {0};
	return key->kind == CACHE_MANIFEST ? manifest_parse(&manifest, content) : NULL;
}

// The module's index cannot answer: it has only the text of files with code, within limits, and may
// have been made of another file.
struct symfold_error *symbols_test_for_source(int fd, struct bytes content,
					      const struct monitor *monitor,
					      enum cache_source_verdict *out)
{
	struct symbol_file file = {0};
	bool found = false;
	SCOPED(error_destroy) struct symfold_error *err = symbol_file_examine(content, &file);
	if (!err && file.kind != CACHE_BREAKPAD)
		err = indexer_find_source_text(file.format, fd, monitor, &found);
	if (error_is_fatal(err))
		return TAKE(err);
	*out = err ? CACHE_MAY_HAVE_SOURCE : found ? CACHE_HAS_SOURCE : CACHE_HAS_NO_SOURCE;
	return NULL;
}

struct symfold_error *symbols_remove_source_text(struct bytes stored_index, struct buffer *out)
{
	SCOPED(index_destroy) struct index *index = NULL;
	TRY(index_open(stored_index, &index));
	return index_remove_source_text(index, out);
}

struct adding {
	struct symbolizer *symbolizer;
	struct monitor *monitor;
	struct added_files *totals;
	struct arena arena;
	VECTOR(const char *) directories; // yet to be read
	VECTOR(struct standalone_request) modules;
};

static void adding_deinit(struct adding *adding)
{
	arena_deinit(&adding->arena);
	vector_deinit(&adding->directories);
	vector_deinit(&adding->modules);
}

static struct symfold_error *add_module(struct adding *adding, const char *path)
{
	struct standalone_request module = {0};
	bool is_binary;
	TRY(monitor_progress(adding->monitor, "storing files", adding->totals->files, 0));
	TRY(symbolizer_store_file(adding->symbolizer, path, &module.request.id, &is_binary));
	// A binary's debug file may lie beside it. All else is in the cache by now.
	module.path = is_binary ? path : NULL;
	return vector_push(&adding->modules, module);
}

// Each part of a universal file is a module. Whatever keeps them from being listed will be
// reported when the file is stored.
static struct symfold_error *add_file(struct adding *adding, const char *path)
{
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	struct file_parts parts;
	SCOPED(error_destroy)
	struct symfold_error *err =
		file_map_path(path, &content) ?: symbol_file_list_parts(content, &parts);
	size_t count = err ? 0 : parts.count;
	if (count < 2)
		TRY(add_module(adding, path));
	for (size_t i = 0; count > 1 && i < count; i++) {
		const char *part;
		TRY(arena_printf(&adding->arena, &part, "%s:%s", path,
				 parts.items[i].architecture));
		TRY(add_module(adding, part));
	}
	adding->totals->files++;
	return NULL;
}

static struct symfold_error *add_directory_entry(struct adding *adding, const char *path)
{
	// Links to files are followed, as in a .build-id tree; those to directories could loop.
	struct stat status;
	if (!lstat(path, &status) && S_ISDIR(status.st_mode))
		return vector_push(&adding->directories, path);
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	SCOPED(error_destroy) struct symfold_error *err = add_file(adding, path);
	if (error_is_fatal(err) || (error_is(err, ERROR_SYSTEM) && !access(path, R_OK)))
		return TAKE(err);
	adding->totals->skipped += err != NULL;
	if (err && !error_is(err, ERROR_UNSUPPORTED))
		monitor_warn(adding->monitor, "skipping %s", error_message(err));
	return NULL;
}

static struct symfold_error *add_directory(struct adding *adding, const char *directory)
{
	SCOPED_VALUE(listing_deinit) struct listing listing = {0};
	TRY(disk_list(directory, &listing));
	VECTOR_FOR_EACH(name, &listing.names) {
		const char *path;
		TRY(arena_printf(&adding->arena, &path, "%s/%s", directory, *name));
		TRY(add_directory_entry(adding, path));
	}
	return NULL;
}

static struct symfold_error *count_modules(struct adding *adding)
{
	SCOPED_VALUE(string_pool_deinit) struct string_pool seen = {0};
	VECTOR_FOR_EACH(module, &adding->modules) {
		const struct symbol_request *answer = &module->request;
		SCOPED_VALUE(buffer_deinit) struct buffer key = {0};
		identity_append_key(&key, &answer->id);
		buffer_append_string(&key, answer->source ?: answer->reason);
		size_t known = string_pool_count(&seen);
		uint32_t id;
		TRY(buffer_check(&key) ?: string_pool_intern(&seen, buffer_bytes(&key), &id));
		if (id < known)
			continue;
		adding->totals->modules += answer->symbols != NULL;
		if (module->path && answer->advice)
			monitor_note(adding->monitor, "%s: %s", module->path, answer->reason);
	}
	return NULL;
}

struct symfold_error *symbols_add_files(struct symbolizer *symbolizer, const char *const *paths,
					size_t count, struct monitor *monitor,
					struct added_files *out)
{
	*out = (struct added_files){0};
	SCOPED_VALUE(adding_deinit) struct adding adding = {symbolizer, monitor, out};
	for (size_t i = 0; i < count; i++) {
		struct stat status;
		bool is_directory = !stat(paths[i], &status) && S_ISDIR(status.st_mode);
		TRY(is_directory ? vector_push(&adding.directories, paths[i])
				 : add_file(&adding, paths[i]));
	}
	for (size_t i = 0; i < adding.directories.count; i++)
		TRY(add_directory(&adding, adding.directories.items[i]));
	TRY(symbolizer_load_standalone(symbolizer, adding.modules.items, adding.modules.count));
	return count_modules(&adding);
}
