#include "cache/export.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/lazy/libzip.h"
#include "cache/inventory.h"

enum {
	// Symbol files are large, so speed counts for more than the last few percent.
	DEFLATE_LEVEL = 3,
	DOS_DATE_1980_01_01 = 1 << 5 | 1,
};

// libzip seeks while it writes and the output may be a pipe, so it writes to a scratch file.
struct scratch {
	int fd;
	struct monitor *monitor;
	zip_error_t zip_error;
	struct symfold_error *err;
};

static void zip_discard_scoped(zip_t **zip)
{
	if (*zip)
		libzip.zip_discard(*zip);
}

static void scratch_deinit(struct scratch *scratch)
{
	fd_close(&scratch->fd);
	error_destroy(scratch->err);
}

static zip_int64_t serve(void *context, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
	struct scratch *scratch = context;
	const zip_source_args_seek_t *seek = data;
	switch (command) {
	case ZIP_SOURCE_SUPPORTS:
		return ZIP_SOURCE_SUPPORTS_WRITABLE;
	case ZIP_SOURCE_STAT: // "no such file" makes libzip begin a new archive
		libzip.zip_error_set(&scratch->zip_error, ZIP_ER_READ, ENOENT);
		return -1;
	case ZIP_SOURCE_ERROR:
		return libzip.zip_error_to_data(&scratch->zip_error, data, size);
	case ZIP_SOURCE_SEEK_WRITE:
		return lseek(scratch->fd, seek->offset, seek->whence) < 0 ? -1 : 0;
	case ZIP_SOURCE_TELL_WRITE:
		return lseek(scratch->fd, 0, SEEK_CUR);
	case ZIP_SOURCE_WRITE:
		scratch->err = scratch->err
				       ?: file_write(scratch->fd, bytes_of(data, size))
				       ?: monitor_progress(scratch->monitor, "packing",
							   (uint64_t)lseek(scratch->fd, 0, SEEK_CUR), 0);
		return scratch->err ? -1 : (zip_int64_t)size;
	default:
		return 0;
	}
}

static struct symfold_error *describe(zip_t *zip)
{
	return error_create(ERROR_SYSTEM, "cannot write the archive: %s", libzip.zip_strerror(zip));
}

// Takes `source`, which is NULL if making it failed.
static struct symfold_error *add_member(zip_t *zip, const char *name, zip_source_t *source)
{
	zip_int64_t added = source ? libzip.zip_file_add(zip, name, source, 0) : -1;
	if (added < 0) {
		libzip.zip_source_free(source);
		return describe(zip);
	}
	zip_uint64_t index = (zip_uint64_t)added;
	if (libzip.zip_set_file_compression(zip, index, ZIP_CM_DEFLATE, DEFLATE_LEVEL) ||
	    libzip.zip_file_set_dostime(zip, index, 0, DOS_DATE_1980_01_01, 0) ||
	    libzip.zip_file_set_external_attributes(zip, index, 0, ZIP_OPSYS_UNIX,
						    (zip_uint32_t)(S_IFREG | 0600) << 16))
		return describe(zip);
	return NULL;
}

// Unless `changed` is empty, its content is taken, and packed in place of the file's.
static struct symfold_error *add_entry(zip_t *zip, const struct stored_file *file,
				       struct buffer *changed)
{
	size_t size = buffer_size(changed);
	if (!size)
		return add_member(zip, file->relative_path,
				  libzip.zip_source_file(zip, file->path, 0, -1));

	// An entry's name holds its checksum.
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	struct cache_key key = cache_entry_key(&file->entry);
	cache_key_append_folder(&name, &key);
	buffer_append_char(&name, '/');
	cache_key_append_file(&name, &key, size, hash_bytes128(buffer_bytes(changed), 0));
	TRY(buffer_check(&name));
	zip_source_t *source = libzip.zip_source_buffer(zip, changed->text.items, size, true);
	if (source)
		*changed = (struct buffer){0};
	return add_member(zip, buffer_string(&name), source);
}

// An index can go without its source text, as `changed`. A symbol file cannot.
static struct symfold_error *screen_for_source(const struct cache_selection *selection,
					       enum cache_kind kind, int fd, struct bytes content,
					       const struct monitor *monitor,
					       struct buffer *changed,
					       enum cache_source_verdict *out)
{
	if (cache_kind_is_symbol_file(kind))
		return selection->embeds_source(fd, content, monitor, out);
	SCOPED(error_destroy)
	struct symfold_error *err =
		kind == CACHE_INDEX ? selection->remove_source_text(content, changed) : NULL;
	*out = err ? CACHE_MAY_HAVE_SOURCE : CACHE_HAS_NO_SOURCE;
	return error_is_fatal(err) ? TAKE(err) : NULL;
}

static int compare_ids(const void *a, const void *b)
{
	const struct identity *left = a, *right = b;
	// Unused bytes are zero, so padding makes no difference.
	return COMPARE(left->kind, right->kind)
		       ?: memcmp(left->bytes, right->bytes, sizeof(left->bytes))
		       ?: COMPARE(left->age, right->age)
		       ?: COMPARE(left->timestamp, right->timestamp)
		       ?: COMPARE(left->image_size, right->image_size);
}

// A piece serves only beside the very files that it was made of, which their dates tell.
static bool is_of_use_elsewhere(const struct cache_entry *entry)
{
	return !cache_kind_is_local(entry->kind) &&
	       !bytes_starts_with(bytes_of_string(entry->variant), CACHE_PIECE_VARIANT);
}

static struct symfold_error *add_entries(zip_t *zip, const struct cache *cache,
					 const struct cache_selection *selection,
					 struct monitor *monitor, struct cache_totals *out)
{
	SCOPED_VALUE(vector_deinit) VECTOR(struct identity) ids = {0};
	TRY(vector_append(&ids, selection->ids, selection->count));
	vector_sort(&ids, compare_ids);
	SCOPED_VALUE(inventory_deinit) struct inventory inventory = {0};
	TRY(inventory_take(cache, &inventory));
	VECTOR_FOR_EACH(file, &inventory.files) {
		TRY(monitor_check(monitor));
		bool chosen = selection->has_every_id ||
			      (ids.count && bsearch(&file->entry.id, ids.items, ids.count,
						    sizeof(*ids.items), compare_ids));
		if (!chosen || !is_of_use_elsewhere(&file->entry) ||
		    (file->entry.kind == CACHE_SOURCE && !selection->has_sources))
			continue;
		SCOPED_VALUE(fd_close) int fd = -1;
		SCOPED_VALUE(file_unmap) struct bytes content = {0};
		SCOPED(error_destroy)
		struct symfold_error *err = stored_file_open(file, &fd, &content);
		if (error_is_fatal(err))
			return TAKE(err);
		if (err) {
			monitor_warn(monitor, "leaving out %s: %s", file->path, error_message(err));
			out->faulty++;
			continue;
		}
		enum cache_source_verdict source = CACHE_HAS_NO_SOURCE;
		SCOPED_VALUE(buffer_deinit) struct buffer changed = {0};
		if (!selection->has_sources)
			TRY(screen_for_source(selection, file->entry.kind, fd, content, monitor,
					      &changed, &source));
		if (source != CACHE_HAS_NO_SOURCE) {
			monitor_note(monitor, "leaving out %s, which %s; --sources packs it too",
				     *file->entry.name ? file->entry.name : file->relative_path,
				     cache_source_verdict_text(source));
			continue;
		}
		TRY(add_entry(zip, file, &changed));
		out->files++;
		out->bytes += file->bytes;
	}
	return NULL;
}

struct symfold_error *cache_export(const struct cache *cache,
				   const struct cache_selection *selection, struct output *output,
				   struct monitor *monitor, struct cache_totals *out)
{
	TRY(libzip_load());
	SCOPED_VALUE(scratch_deinit) struct scratch scratch = {.fd = -1, .monitor = monitor};
	TRY(cache_create_scratch(cache, &scratch.fd));
	zip_source_t *source = libzip.zip_source_function_create(serve, &scratch, NULL);
	SCOPED(zip_discard)
	zip_t *zip = source ? libzip.zip_open_from_source(source, ZIP_CREATE, NULL) : NULL;
	if (!zip) {
		libzip.zip_source_free(source);
		return error_no_memory();
	}
	TRY(add_member(
		zip, CACHE_FORMAT_FILE,
		libzip.zip_source_buffer(zip, CACHE_FORMAT_LINE, strlen(CACHE_FORMAT_LINE), 0)));
	TRY(add_entries(zip, cache, selection, monitor, out));
	if (libzip.zip_close(zip))
		return scratch.err ? error_wrap(TAKE(scratch.err), "packing the archive")
				   : describe(zip);
	zip = NULL; // closing freed it

	SCOPED_VALUE(file_unmap) struct bytes archive = {0};
	TRY(file_map(scratch.fd, &archive));
	output_make_private(output);
	output_write(output, archive);
	return output_check(output);
}
