#include "symbols/load/stored_index.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"

static const char *const flavour_names[] = {"names", "breakpad", "unwind", "unwind-debug",
					    "details"};

static const struct cache_key *key_of(struct search *search, enum index_flavour flavour,
				      int version, bool is_variant, struct index_key *storage)
{
	snprintf(storage->variant, sizeof(storage->variant), "%s-%d%s%s", flavour_names[flavour],
		 version, is_variant ? "-" : "", is_variant ? search_code_variant(search) : "");
	storage->key = (struct cache_key){CACHE_INDEX, search->id, storage->variant};
	return &storage->key;
}

static struct symfold_error *open_path(const char *path, struct index **out)
{
	SCOPED_VALUE(fd_close) int fd = -1;
	TRY(file_open_regular(path, &fd));
	return index_open_fd(fd, out);
}

struct index *stored_index_open_key(struct search *search, const struct cache_key *key)
{
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	if (!key->id.kind || !cache_find(search->context->cache, key, &path))
		return NULL;
	SCOPED(index_destroy) struct index *index = NULL;
	SCOPED(error_destroy) struct symfold_error *err = open_path(buffer_string(&path), &index);
	if (!err && stored_index_fits_key(index, key))
		return TAKE(index);
	if (error_is_fatal(err))
		search_survives(search, TAKE(err));
	else if (!error_is(err, ERROR_SYSTEM))
		cache_remove(search->context->cache, key);
	return NULL;
}

static struct index *open_entry(struct search *search, enum index_flavour flavour, int version,
				bool is_variant)
{
	struct index_key storage;
	return stored_index_open_key(search,
				     key_of(search, flavour, version, is_variant, &storage));
}

static uint64_t end_of_code(const struct segment_table *table)
{
	uint64_t end = 0;
	for (uint32_t i = 0; i < table->count && table->items[i].executable; i++)
		end = MAX_OF(end, table->items[i].address + table->items[i].size);
	return end;
}

static bool is_of_other_code(const struct search *search, const struct index *index,
			     enum index_flavour flavour)
{
	const struct index_info *info = index_info(index);
	if (info->code_digest)
		return code_digests_differ(info->code_digest, search->code_digest);
	// An older index has no digest. BOLT adds code at the end, and patchelf leaves that alone.
	const struct segment_table *own = search->uses.items[0].segments;
	return own && search->code_digest && flavour != NAMES_FROM_BREAKPAD &&
	       info->segments.count && end_of_code(own) != end_of_code(&info->segments);
}

struct index *stored_index_open(struct module_load *load, enum index_flavour flavour, int version)
{
	struct search *search = &load->search;
	SCOPED(index_destroy) struct index *index = open_entry(search, flavour, version, false);
	if (!index || !is_of_other_code(search, index, flavour))
		return TAKE(index);
	if (!stored_index_has_mark(load, MARK_SHARED))
		stored_index_set_mark(load, MARK_SHARED);
	return open_entry(search, flavour, version, true);
}

struct symfold_error *stored_index_put(struct module_load *load)
{
	struct search *search = &load->search;
	SCOPED(index_destroy)
	struct index *plain = search->code_digest
				      ? open_entry(search, load->flavour, INDEX_VERSION, false)
				      : NULL;
	bool is_variant = plain && is_of_other_code(search, plain, load->flavour);
	struct index_key storage;
	return cache_add_bytes(search->context->cache,
			       key_of(search, load->flavour, INDEX_VERSION, is_variant, &storage),
			       index_bytes(load->index), NULL);
}

bool stored_index_fits_key(const struct index *index, const struct cache_key *key)
{
	const struct index_info *info = index_info(index);
	struct bytes variant = bytes_of_string(key->variant);
	bool may_be_partial = bytes_starts_with(variant, "unwind") ||
			      bytes_starts_with(variant, CACHE_PIECE_VARIANT);
	return (identity_is_content_hash(&key->id) || identity_equal(&info->id, &key->id)) &&
	       (may_be_partial || !info->partial);
}

uint64_t stored_index_stamp_of_files(const struct module_load *load)
{
	const struct search *search = &load->search;
	const struct symbol_file *files[] = {&search->binary, &search->debug, &search->alternate};
	uint64_t hash = hash_pair(INDEX_VERSION, INDEX_REVISION);
	for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
		hash = hash_pair(hash_pair(hash, files[i]->size),
				 (uint64_t)files[i]->modified_unix_ns);
	return hash;
}

struct mark {
	struct cache_key key;
	char text[sizeof("0123456789abcdef\n")];
};

static struct mark mark_of(const struct module_load *load, enum index_mark kind)
{
	static const char *const names[] = {"seen", "shared", "exhausted", "outgrown"};
	const struct search *search = &load->search;
	uint64_t hash = kind >= MARK_EXHAUSTED ? stored_index_stamp_of_files(load) : 1;
	if (kind == MARK_EXHAUSTED && load->index) {
		struct index_source source = module_load_source(load);
		hash ^= index_source_split_stamp(&source, index_info(load->index)->missing_units);
	}
	struct mark mark = {{CACHE_MARK, search->id, names[kind]}};
	if (load->wants_details && kind >= MARK_EXHAUSTED)
		mark.key.variant =
			kind == MARK_EXHAUSTED ? "exhausted-details" : "outgrown-details";
	snprintf(mark.text, sizeof(mark.text), "%016" PRIx64 "\n", hash);
	return mark;
}

bool stored_index_has_mark(const struct module_load *load, enum index_mark mark)
{
	struct mark wanted = mark_of(load, mark);
	SCOPED_VALUE(file_unmap) struct bytes text = {0};
	return cache_read(load->search.context->cache, &wanted.key, NULL, &text) &&
	       bytes_is(text, wanted.text);
}

void stored_index_set_mark(const struct module_load *load, enum index_mark mark)
{
	struct mark made = mark_of(load, mark);
	error_destroy(cache_add_bytes(load->search.context->cache, &made.key,
				      bytes_of_string(made.text), NULL));
}
