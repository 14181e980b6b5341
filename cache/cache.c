#include "cache/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "cache/disk.h"
#include "cache/environment.h"
#include "cache/size_limit.h"

// A use is recorded at most this often, to spare the disk.
enum { USE_RESOLUTION_SECONDS = 60 };
// With less room than this on the cache's disk, $TMPDIR may be the better place to work in.
enum { AMPLE_ROOM_BYTES = 1 << 30 };

struct cache {
	struct buffer directory, format_path;
	enum cache_origin origin;
	uint64_t most_bytes;
	// Threads share a constant handle, and any of them may set this.
	atomic_bool *has_grown;
};

// The files that carry one key. There is usually one, but racing writers can leave more, and
// a file that `cache add` stored stays beside a better one of another origin.
struct versions {
	struct buffer folder; // ends in a slash
	struct listing files;
};

// One of those files.
struct version {
	struct buffer path;
	struct cache_entry entry;
	struct timespec written;
};

struct symfold_error *cache_check_format(struct bytes text)
{
	static const char prefix[] = "symfold cache ";
	struct bytes line = text_split(&text, '\n');
	uint64_t version;
	if (!bytes_starts_with(line, prefix) ||
	    !text_parse_decimal(text_trim(bytes_skip(line, strlen(prefix))), &version) || !version)
		return error_create(ERROR_DAMAGED,
				    "its file " CACHE_FORMAT_FILE " names no version");
	if (version > CACHE_FORMAT_VERSION)
		return error_create(ERROR_UNSUPPORTED,
				    "its format, version %" PRIu64 ", is newer than this symfold's "
				    "version %d; upgrade symfold",
				    version, CACHE_FORMAT_VERSION);
	return NULL;
}

static struct symfold_error *check_own_format(const struct cache *cache)
{
	SCOPED_VALUE(file_unmap) struct bytes text = {0};
	struct symfold_error *err = file_map_path(buffer_string(&cache->format_path), &text);
	// ERROR_UNSUPPORTED is left to mean a newer version.
	if (error_is(err, ERROR_UNSUPPORTED)) {
		error_destroy(err);
		return error_create(ERROR_DAMAGED, CACHE_FORMAT_FILE " is not a file");
	}
	return err ?: cache_check_format(text);
}

// A garbled version is replaced like a missing one: every entry vouches for itself.
static struct symfold_error *prepare_to_write(const struct cache *cache)
{
	struct symfold_error *err = check_own_format(cache);
	if (!error_is(err, ERROR_NOT_FOUND) && !error_is(err, ERROR_DAMAGED))
		return err;
	error_destroy(err);
	// It will hold copies of private programs, and the kernel's addresses.
	TRY(disk_make_private_directory(cache_directory(cache)));
	return disk_write(buffer_string(&cache->format_path), BYTES_LITERAL(CACHE_FORMAT_LINE));
}

struct symfold_error *cache_open(const char *directory, enum cache_origin origin,
				 struct cache **out)
{
	SCOPED(cache_destroy) struct cache *cache = NULL;
	TRY(ALLOCATE(cache, 1));
	struct buffer *root = &cache->directory;
	const char *named = directory && *directory ? directory : environment_get("SYMFOLD_CACHE");
	cache->origin = origin;
	TRY(ALLOCATE(cache->has_grown, 1));
	TRY(size_limit_read(!named, &cache->most_bytes));
	if (named)
		buffer_append_string(root, named);
	else
		environment_user_path("XDG_CACHE_HOME", ".cache", "symfold", root);
	while (buffer_size(root) > 1 && bytes_ends_with(buffer_bytes(root), "/"))
		buffer_truncate(root, buffer_size(root) - 1);
	TRY(buffer_check(root));
	if (buffer_size(root))
		buffer_printf(&cache->format_path, "%s/" CACHE_FORMAT_FILE, buffer_string(root));
	TRY(buffer_check(&cache->format_path));

	SCOPED(error_destroy) struct symfold_error *err = check_own_format(cache);
	if (error_is(err, ERROR_UNSUPPORTED) || error_is_fatal(err))
		return error_wrap(TAKE(err), "cannot use the cache %s (--cache names another)",
				  buffer_string(root));
	*out = TAKE(cache);
	return NULL;
}

void cache_destroy(struct cache *cache)
{
	if (!cache)
		return;
	// The run's results are sound even if this fails, and the next run tries again.
	if (cache->has_grown && *cache->has_grown && cache->most_bytes != UINT64_MAX)
		error_destroy(size_limit_enforce(cache, cache->most_bytes));
	free(cache->has_grown);
	buffer_deinit(&cache->directory);
	buffer_deinit(&cache->format_path);
	free(cache);
}

const char *cache_directory(const struct cache *cache)
{
	return buffer_string(&cache->directory);
}

static void versions_deinit(struct versions *versions)
{
	buffer_deinit(&versions->folder);
	listing_deinit(&versions->files);
}

static void version_deinit(struct version *version)
{
	buffer_deinit(&version->path);
}

// A link in place of one of our folders could lead anywhere.
static bool is_link(struct buffer *folder, size_t length)
{
	struct stat status;
	char *end = &folder->text.items[length], saved = *end;
	*end = '\0';
	bool link = !lstat(buffer_string(folder), &status) && S_ISLNK(status.st_mode);
	*end = saved;
	return link;
}

static struct symfold_error *list_versions(const struct cache *cache, const struct cache_key *key,
					   struct versions *out)
{
	size_t root_size = buffer_size(&cache->directory) + 1;
	if (root_size == 1)
		return error_create(ERROR_NOT_FOUND, "HOME is not set; name a cache with --cache");
	struct buffer *folder = &out->folder;
	buffer_printf(folder, "%s/", cache_directory(cache));
	if (!cache_key_append_folder(folder, key))
		return buffer_check(folder)
			       ?: error_create(ERROR_UNSUPPORTED,
					       "it has no usable identity or name");
	TRY(buffer_check(folder));
	struct bytes inside = bytes_skip(buffer_bytes(folder), root_size);
	if (is_link(folder, root_size + bytes_find(inside, '/')) ||
	    is_link(folder, buffer_size(folder)))
		return error_create(ERROR_DAMAGED, "%s leads through a symbolic link",
				    buffer_string(folder));
	buffer_append_char(folder, '/');

	SCOPED_VALUE(buffer_deinit) struct buffer prefix = {0};
	cache_key_append_prefix(&prefix, key);
	TRY(buffer_check(&prefix) ?: buffer_check(folder));
	TRY(disk_list(buffer_string(folder), &out->files));
	size_t kept = 0;
	VECTOR_FOR_EACH(name, &out->files.names) {
		if (bytes_starts_with(bytes_of_string(*name), buffer_string(&prefix)))
			out->files.names.items[kept++] = *name;
	}
	out->files.names.count = kept;
	return NULL;
}

// False for a file that is not ours.
static bool describe(const struct cache *cache, const struct versions *versions, const char *name,
		     struct version *out)
{
	struct buffer *path = &out->path;
	buffer_clear(path);
	buffer_printf(path, "%s%s", buffer_string(&versions->folder), name);
	struct bytes inside = bytes_skip(buffer_bytes(path), buffer_size(&cache->directory) + 1);
	SCOPED(error_destroy)
	struct symfold_error *err = buffer_check(path) ?: cache_entry_parse(inside, &out->entry);
	return !err;
}

static enum cache_origin origin_of(const struct version *version)
{
	return cache_origin_read(buffer_string(&version->path), &version->entry);
}

// Whoever needs an entry keeps it, but only `cache add` of that very content publishes it.
static enum cache_origin without_publishing(enum cache_origin origin)
{
	return MIN_OF(origin, CACHE_ORIGIN_FETCH);
}

// A folder's modification time is when its module or trace was last wanted.
static void record_use(const char *folder)
{
	struct stat status;
	if (!stat(folder, &status) && status.st_mtime < time(NULL) - USE_RESOLUTION_SECONDS)
		utimensat(AT_FDCWD, folder, NULL, 0);
}

static bool pick_newest(const struct cache *cache, const struct versions *versions,
			struct version *out)
{
	const char *newest = NULL;
	VECTOR_FOR_EACH(name, &versions->files.names) {
		struct stat status;
		if (!describe(cache, versions, *name, out) ||
		    lstat(buffer_string(&out->path), &status) || !S_ISREG(status.st_mode) ||
		    (uint64_t)status.st_size != out->entry.size)
			continue;
		if (!newest || disk_compare_times(status.st_mtim, out->written) > 0) {
			newest = *name;
			out->written = status.st_mtim;
		}
	}
	return newest && describe(cache, versions, newest, out);
}

// Shields an entry from the size limit. False if that has just taken it.
static bool claim(const struct cache *cache, const struct version *version)
{
	if (cache_origin_is_disposable(cache->origin) ||
	    !cache_origin_is_disposable(origin_of(version)))
		return true;
	const char *path = buffer_string(&version->path);
	SCOPED(error_destroy)
	struct symfold_error *err =
		cache_origin_note(path, &version->entry, without_publishing(cache->origin));
	return !err && !access(path, F_OK);
}

static bool find_newest(const struct cache *cache, const struct cache_key *key, struct version *out)
{
	SCOPED_VALUE(versions_deinit) struct versions versions = {0};
	SCOPED(error_destroy) struct symfold_error *err = list_versions(cache, key, &versions);
	if (err || !pick_newest(cache, &versions, out))
		return false;
	record_use(buffer_string(&versions.folder));
	return claim(cache, out);
}

// Replaces `path`, which may be NULL.
static bool give_path(const struct buffer *found, struct buffer *path)
{
	if (!path)
		return true;
	buffer_clear(path);
	buffer_append(path, buffer_bytes(found));
	return !path->failed;
}

bool cache_find(const struct cache *cache, const struct cache_key *key, struct buffer *path)
{
	SCOPED_VALUE(version_deinit) struct version found = {0};
	return find_newest(cache, key, &found) && give_path(&found.path, path);
}

bool cache_has_folder(const struct cache *cache, const struct cache_key *key)
{
	SCOPED_VALUE(buffer_deinit) struct buffer folder = {0};
	buffer_printf(&folder, "%s/", cache_directory(cache));
	bool is_named = cache_key_append_folder(&folder, key);
	return folder.failed || (is_named && !access(buffer_string(&folder), F_OK));
}

bool cache_read(const struct cache *cache, const struct cache_key *key, struct buffer *path,
		struct bytes *content)
{
	SCOPED_VALUE(version_deinit) struct version found = {0};
	if (!find_newest(cache, key, &found))
		return false;
	SCOPED(error_destroy)
	struct symfold_error *err = file_map_path(buffer_string(&found.path), content);
	if (err)
		return false;
	err = cache_entry_check(&found.entry, *content);
	if (error_is(err, ERROR_DAMAGED))
		unlink(buffer_string(&found.path));
	if (!err && give_path(&found.path, path))
		return true;
	file_unmap(content);
	return false;
}

// Writes the note first, since an entry without one would be kept for ever.
static struct symfold_error *write_version(const struct cache *cache, const struct cache_key *key,
					   const struct versions *earlier, struct bytes content,
					   const struct file_version *source, struct version *out)
{
	TRY(prepare_to_write(cache));
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	cache_key_append_file(&name, key, content.size, hash_bytes128(content, 0));
	if (name.failed || !describe(cache, earlier, buffer_string(&name), out))
		return error_no_memory();
	const char *path = buffer_string(&out->path);
	if (cache_kind_is_local(key->kind))
		return disk_write(path, content);

	// What takes the place of a kept entry is kept too.
	enum cache_origin origin = cache->origin;
	SCOPED_VALUE(version_deinit) struct version other = {0};
	VECTOR_FOR_EACH(other_name, &earlier->files.names) {
		if (describe(cache, earlier, *other_name, &other))
			origin = MAX_OF(origin, without_publishing(origin_of(&other)));
	}
	struct symfold_error *err =
		cache_origin_note(path, &out->entry, origin) ?: disk_copy(path, content, source);
	if (err && !earlier->files.names.count)
		cache_origin_forget(path, &out->entry, origin + 1);
	if (!err)
		*cache->has_grown = true;
	return err;
}

static bool has_same_content(const struct version *a, const struct version *b)
{
	return a->entry.size == b->entry.size && a->entry.checksum.low == b->entry.checksum.low &&
	       a->entry.checksum.high == b->entry.checksum.high;
}

// Only what was there beforehand is removed, so two writers cannot undo each other.
static void remove_replaced(const struct cache *cache, const struct versions *earlier,
			    const struct version *stored, const struct version *spared)
{
	SCOPED_VALUE(version_deinit) struct version old = {0};
	VECTOR_FOR_EACH(name, &earlier->files.names) {
		if (!describe(cache, earlier, *name, &old) ||
		    bytes_equal(buffer_bytes(&old.path), buffer_bytes(&stored->path)) ||
		    (spared && has_same_content(&old, spared)))
			continue;
		if (cache->origin != CACHE_ORIGIN_ADD &&
		    cache_kind_is_symbol_file(old.entry.kind) &&
		    origin_of(&old) == CACHE_ORIGIN_ADD)
			continue;
		unlink(buffer_string(&old.path));
		if (!has_same_content(&old, stored))
			cache_origin_forget(buffer_string(&old.path), &old.entry, CACHE_ORIGIN_END);
	}
}

static struct symfold_error *add(const struct cache *cache, const struct cache_key *key,
				 struct bytes content, const struct file_version *source,
				 struct buffer *path)
{
	SCOPED_VALUE(versions_deinit) struct versions earlier = {0};
	SCOPED_VALUE(version_deinit) struct version stored = {0};
	TRY(list_versions(cache, key, &earlier));
	TRY(write_version(cache, key, &earlier, content, source, &stored));
	remove_replaced(cache, &earlier, &stored, NULL);
	return give_path(&stored.path, path) ? NULL : error_no_memory();
}

static struct symfold_error *add_spare(const struct cache *cache, const struct cache_key *key,
				       struct bytes content, const struct file_version *source)
{
	SCOPED_VALUE(versions_deinit) struct versions earlier = {0};
	SCOPED_VALUE(version_deinit) struct version better = {0};
	SCOPED_VALUE(version_deinit) struct version stored = {0};
	TRY(list_versions(cache, key, &earlier));
	bool has_better = pick_newest(cache, &earlier, &better);
	if (has_better && origin_of(&better) == CACHE_ORIGIN_ADD)
		return NULL;
	TRY(write_version(cache, key, &earlier, content, source, &stored));
	has_better = has_better && !has_same_content(&better, &stored);
	// Readers take the newest, so the spare is dated before the other.
	struct timespec before = {.tv_sec = better.written.tv_sec - 1};
	if (has_better && utimensat(AT_FDCWD, buffer_string(&stored.path),
				    (struct timespec[]){before, before}, 0))
		return error_errno("cannot set a file's time");
	remove_replaced(cache, &earlier, &stored, has_better ? &better : NULL);
	return NULL;
}

struct symfold_error *cache_add_bytes(const struct cache *cache, const struct cache_key *key,
				      struct bytes content, struct buffer *path)
{
	return cache_add_file(cache, key, content, NULL, path);
}

struct symfold_error *cache_add_file(const struct cache *cache, const struct cache_key *key,
				     struct bytes content, const struct file_version *source,
				     struct buffer *path)
{
	struct symfold_error *err = add(cache, key, content, source, path);
	return err ? error_wrap(err, "adding to the cache %s", cache_directory(cache)) : NULL;
}

struct symfold_error *cache_add_spare(const struct cache *cache, const struct cache_key *key,
				      struct bytes content, const struct file_version *source)
{
	struct symfold_error *err =
		cache->origin == CACHE_ORIGIN_ADD ? add_spare(cache, key, content, source) : NULL;
	return err ? error_wrap(err, "adding to the cache %s", cache_directory(cache)) : NULL;
}

void cache_remove(const struct cache *cache, const struct cache_key *key)
{
	SCOPED_VALUE(versions_deinit) struct versions versions = {0};
	SCOPED(error_destroy) struct symfold_error *err = list_versions(cache, key, &versions);
	SCOPED_VALUE(version_deinit) struct version version = {0};
	// The notes stay, so that the same content has its origin back when it is stored again.
	for (size_t i = 0; !err && i < versions.files.names.count; i++) {
		if (describe(cache, &versions, versions.files.names.items[i], &version))
			unlink(buffer_string(&version.path));
	}
}

static uint64_t room_beside(int fd)
{
	struct statvfs status;
	return fstatvfs(fd, &status) ? 0 : (uint64_t)status.f_bavail * status.f_frsize;
}

struct symfold_error *cache_create_scratch(const struct cache *cache, int *fd_out)
{
	// $TMPDIR is often memory, and a first run has the most to download.
	if (*cache_directory(cache))
		error_destroy(prepare_to_write(cache));
	*fd_out = open(cache_directory(cache), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (*fd_out < 0)
		return file_create_temporary(fd_out);
	uint64_t room = room_beside(*fd_out);
	if (room >= AMPLE_ROOM_BYTES)
		return NULL;
	SCOPED_VALUE(fd_close) int other = -1;
	SCOPED(error_destroy) struct symfold_error *err = file_create_temporary(&other);
	if (!err && room_beside(other) > room) {
		close(*fd_out);
		*fd_out = other;
		other = -1;
	}
	return NULL;
}
