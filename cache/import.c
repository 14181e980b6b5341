#include "base/archive.h"
#include "base/file.h"
#include "base/limits.h"
#include "cache/export.h"

enum { CHUNK_BYTES = 1 << 16 };

struct importer {
	const struct cache *cache;
	struct archive *archive;
	cache_check *check;
	struct monitor *monitor;
	struct cache_totals *totals;
};

static struct symfold_error *check_format(struct archive *archive)
{
	for (size_t i = 0; i < archive_count(archive); i++) {
		if (strcmp(archive_member_name(archive, i), CACHE_FORMAT_FILE))
			continue;
		SCOPED(input_destroy) struct input *member = NULL;
		struct bytes text;
		TRY(archive_open_member(archive, i, &member));
		TRY(input_peek(member, CHUNK_BYTES, &text));
		return cache_check_format(text);
	}
	return error_create(ERROR_UNSUPPORTED, "this zip was not made by `symfold cache export`");
}

// Stops soon after `most_bytes`.
static struct symfold_error *unpack(struct archive *archive, size_t index, uint64_t most_bytes,
				    int fd)
{
	SCOPED(input_destroy) struct input *member = NULL;
	TRY(archive_open_member(archive, index, &member));
	while (input_offset(member) <= most_bytes) {
		struct bytes chunk;
		TRY(input_peek(member, CHUNK_BYTES, &chunk));
		if (!chunk.size)
			return input_fault(member) ? error_copy(input_fault(member)) : NULL;
		TRY(file_write(fd, chunk));
		input_consume(member, chunk.size);
	}
	return error_create(ERROR_DAMAGED, "it is longer than its name says");
}

// Of two files with one key, the larger is taken to be the richer, as an unstripped binary is.
static bool has_as_much(const struct cache *cache, const struct cache_entry *entry)
{
	struct cache_key key = cache_entry_key(entry);
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	return cache_read(cache, &key, NULL, &content) && content.size >= entry->size;
}

// Consumes `err`.
static struct symfold_error *refuse(struct importer *importer, const char *name,
				    struct symfold_error *err)
{
	// A full disk is not the member's fault.
	if (error_is_fatal(err) || error_is(err, ERROR_SYSTEM) || error_is(err, ERROR_LIMIT))
		return err;
	monitor_warn(importer->monitor, "leaving out %.300s: %s", name, error_message(err));
	error_destroy(err);
	importer->totals->faulty++;
	return NULL;
}

// A member's name is only ever parsed. Where it goes is worked out anew from its key.
static struct symfold_error *import_member(struct importer *importer, size_t index)
{
	const char *name = archive_member_name(importer->archive, index);
	struct cache_entry entry;
	if (!strcmp(name, CACHE_FORMAT_FILE) || bytes_ends_with(bytes_of_string(name), "/"))
		return NULL;
	struct symfold_error *err = cache_entry_parse(bytes_of_string(name), &entry);
	if (err)
		return refuse(importer, name, err);
	if (cache_kind_is_local(entry.kind))
		return NULL;
	if (entry.size > LIMIT_DOWNLOAD_BYTES)
		return error_create(ERROR_LIMIT, "%s is larger than the limit of %d GiB", name,
				    (int)(LIMIT_DOWNLOAD_BYTES >> 30));
	if (has_as_much(importer->cache, &entry)) {
		importer->totals->present++;
		return NULL;
	}

	struct cache_key key = cache_entry_key(&entry);
	SCOPED_VALUE(fd_close) int fd = -1;
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	TRY(cache_create_scratch(importer->cache, &fd));
	err = unpack(importer->archive, index, entry.size, fd);
	err = err ?: file_map(fd, &content);
	err = err ?: cache_entry_check(&entry, content);
	err = err ?: importer->check ? importer->check(NULL, &key, fd, content) : NULL;
	if (err)
		return refuse(importer, name, err);
	TRY(cache_add_bytes(importer->cache, &key, content, NULL));
	importer->totals->files++;
	importer->totals->bytes += content.size;
	return NULL;
}

static struct symfold_error *import(struct importer *importer, const char *path)
{
	SCOPED(input_destroy) struct input *input = NULL;
	SCOPED(archive_destroy) struct archive *archive = NULL;
	struct bytes head;
	TRY(input_open(path, importer->monitor, &input));
	TRY(input_peek(input, 4, &head));
	if (!archive_probe(head))
		return error_create(ERROR_UNSUPPORTED,
				    "not an archive from `symfold cache export`");
	TRY(archive_open(TAKE(input), importer->monitor, &archive));
	TRY(check_format(archive));
	importer->archive = archive;
	for (size_t i = 0; i < archive_count(archive); i++)
		TRY(import_member(importer, i));
	return NULL;
}

struct symfold_error *cache_import(const struct cache *cache, const char *path, cache_check *check,
				   struct monitor *monitor, struct cache_totals *out)
{
	struct importer importer = {cache, NULL, check, monitor, out};
	struct symfold_error *err = import(&importer, path);
	return err ? error_wrap(err, "importing %s", path) : NULL;
}
