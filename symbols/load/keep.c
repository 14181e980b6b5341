#include "symbols/load/keep.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/find/assembly_search.h"
#include "symbols/find/kernel_search.h"
#include "symbols/find/windows_search.h"

// False if the cache has no such file.
static bool examine_stored(const struct cache *cache, const struct cache_key *key,
			   struct symbol_file *out)
{
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	*out = (struct symbol_file){0};
	if (!cache_read(cache, key, NULL, &content))
		return false;
	SCOPED(error_destroy)
	struct symfold_error *err = symbol_file_examine_for(content, &key->id, out);
	return !err;
}

static struct symfold_error *keep_file(struct search *search, const struct symbol_file *file,
				       struct identity id)
{
	if (!file->path || file->in_cache)
		return NULL;
	const struct cache *cache = search->context->cache;
	struct cache_key key = {.kind = file->kind, .id = id};
	struct symbol_file stored;
	bool is_stored = examine_stored(cache, &key, &stored);
	if (is_stored && search->code_digest &&
	    code_digests_differ(stored.headers.code_digest, file->headers.code_digest)) {
		key.variant = search_code_variant(search);
		is_stored = examine_stored(cache, &key, &stored);
	}
	bool is_spare = is_stored && stored.richness >= file->richness;
	if (is_spare && search->context->options.origin != CACHE_ORIGIN_ADD)
		return NULL;

	// Look again at what will be stored, since a build may have written over the file by now.
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	struct symbol_file current = {0};
	struct file_version version;
	struct symfold_error *err = file_version_take(file->fd, &version) ?: file_map(file->fd, &content)
					    ?: symbol_file_examine_for(content, &file->id, &current)
					    ?: symbol_file_match(&current, &file->id);
	if (!err)
		err = is_spare ? cache_add_spare(cache, &key, content, &version)
			       : cache_add_file(cache, &key, content, &version, NULL);
	return err ? error_wrap(err, "storing %s", file->source) : NULL;
}

// A precompiled assembly goes by the PDB of its native code, and may hold that of its IL too.
static struct symfold_error *keep_embedded_pdb(const struct search *of_image)
{
	SCOPED_VALUE(search_deinit) struct search search = {0};
	TRY(search_init(&search, of_image->context, of_image->uses.items[0]));
	assembly_search_adopt_pdb(&search, &of_image->binary);
	return search_check(&search) ?: keep_file(&search, &search.debug, search.id);
}

struct symfold_error *keep_found_files(struct search *search)
{
	struct identity binary_id = search->id;
	if (search->binary.kind == CACHE_PE) {
		binary_id = search->binary.id;
		binary_id.name = search_module(search)->name;
		if (search->is_standalone && !identity_is_portable_pdb(&search->id))
			TRY(keep_embedded_pdb(search));
	}
	TRY(keep_file(search, &search->binary, binary_id));
	TRY(keep_file(search, &search->debug, search->id));
	// perf's traces will ask for a long build id by its start alone.
	if (search->id.size > BUILD_ID_RECORDED_BYTES && !identity_is_content_hash(&search->id)) {
		struct identity cut = search->id;
		cut.size = BUILD_ID_RECORDED_BYTES;
		TRY(keep_file(search, &search->binary, cut));
		TRY(keep_file(search, &search->debug, cut));
	}
	TRY(keep_file(search, &search->alternate, search->alternate.id));
	if (search->kallsyms.source && !search->kallsyms.is_stored)
		TRY(search_context_store_file(search->context, kernel_search_label(search),
					      buffer_bytes(&search->kallsyms.text)));
	return search_check(search);
}

static struct symfold_error *keep_member(struct search *search, size_t index)
{
	const struct archive *archive = search->context->trace->archive;
	struct bytes name = text_base_name(bytes_of_string(archive_member_name(archive, index)));
	struct symbol_file file;
	if (!bytes_ends_with(name, ".pdb") || !windows_search_open_member(search, index, &file) ||
	    file.kind != CACHE_PDB)
		return search_check(search);
	search_set_id(search, &file.id, search_format(search, "%.*s", BYTES_FORMAT(name)));
	return search_check(search) ?: keep_file(search, &file, search->id);
}

struct symfold_error *keep_archived_pdbs(struct search_context *context)
{
	const struct archive *archive = context->trace->archive;
	for (size_t i = 0; archive && i < archive_count(archive); i++) {
		SCOPED_VALUE(search_deinit) struct search search = {0};
		TRY(search_init(&search, context, (struct module_use){&(struct module){0}}));
		TRY(keep_member(&search, i));
	}
	return NULL;
}
