#include "symbols/load/embedded_source.h"

#include "symbols/index/sources.h"
#include "symbols/load/indexer_process.h"
#include "symbols/load/stored_index.h"
#include "symbols/pdb/pe.h"
#include "symbols/portable_pdb/portable_pdb.h"

static struct symfold_error *ask_indexer(struct symbol_file *file, int fd,
					 const struct monitor *monitor, bool *out)
{
	file->path = file->source = "";
	file->fd = fd;
	struct index_source source = {.id = file->id, .monitor = monitor};
	if (file->kind == CACHE_BINARY || file->kind == CACHE_PE)
		source.binary = file;
	else
		source.debug = file;
	SCOPED(index_destroy) struct index *index = NULL;
	TRY(index_source_build(&source, (struct wanted_addresses){0}, &index));
	*out = index_has_source_text(index);
	// The text may be in the very part that could not be read. A kernel module that needs
	// kallsyms has a warning even when it is sound.
	const char *loss = file->headers.loader_moves_code ? "" : index_info(index)->warning;
	return *loss && !*out ? error_create(ERROR_DAMAGED, "%s", loss) : NULL;
}

static struct symfold_error *ask_pdb_of_assembly(struct bytes embedded,
						 const struct monitor *monitor, bool *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer content = {0};
	SCOPED_VALUE(fd_close) int fd = -1;
	struct symbol_file pdb = {0};
	TRY(portable_pdb_unpack(embedded, &content));
	TRY(symbol_file_examine(buffer_bytes(&content), &pdb));
	TRY(indexer_create_channel(buffer_bytes(&content), &fd));
	return ask_indexer(&pdb, fd, monitor, out);
}

static bool knows_all_sources(const struct index_info *info)
{
	return info->richness == RICHNESS_DEBUG_INFO && !info->is_outdated && !*info->warning;
}

static struct symfold_error *ask(const struct cache *cache, const struct cache_entry *entry, int fd,
				 struct bytes content, const struct monitor *monitor, bool *out)
{
	struct symbol_file file = {0};
	TRY(symbol_file_examine_for(content, &entry->id, &file));
	struct pe_portable_pdb reference = {0};
	if (file.kind == CACHE_PE)
		TRY(pe_portable_pdb(content, &reference));
	if (reference.embedded.size)
		return ask_pdb_of_assembly(reference.embedded, monitor, out);
	if (file.richness < RICHNESS_DEBUG_INFO)
		return NULL;
	SCOPED(index_destroy)
	struct index *stored = *entry->variant ? NULL : stored_index_peek(cache, &entry->id);
	if (!stored || !knows_all_sources(index_info(stored)))
		return ask_indexer(&file, fd, monitor, out);
	*out = index_has_source_text(stored);
	return NULL;
}

struct symfold_error *symbol_file_embeds_source(const struct cache *cache,
						const struct cache_entry *entry, int fd,
						struct bytes content, const struct monitor *monitor,
						enum cache_source_verdict *out)
{
	*out = CACHE_HAS_NO_SOURCE;
	if (!cache_kind_is_symbol_file(entry->kind) || entry->kind == CACHE_BREAKPAD)
		return NULL;
	bool has_source = false;
	SCOPED(error_destroy)
	struct symfold_error *err = ask(cache, entry, fd, content, monitor, &has_source);
	if (error_is_fatal(err))
		return TAKE(err);
	*out = err ? CACHE_MAY_HAVE_SOURCE : has_source ? CACHE_HAS_SOURCE : CACHE_HAS_NO_SOURCE;
	return NULL;
}
