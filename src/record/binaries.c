#include "record/binaries.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/limits.h"
#include "cache/cache.h"
#include "read/perf/modules.h"
#include "record/kernel_abi.h"
#include "symbols/find/recording_date.h"
#include "symbols/formats.h"

#define DELETED " (deleted)"

struct binary {
	// These never change.
	char *path;
	struct identity mapped_id; // as the kernel gave it
	uint64_t inode, generation;
	struct stat status; // when it was opened

	// Only the monitor's thread changes these, and the first two under the lock.
	int fd;
	bool is_kept;
	bool is_examined;
	struct identity id;
	uint64_t code_digest;
};

struct binaries {
	struct cache *cache;
	struct monitor *monitor;
	size_t most_open;
	bool has_warned;

	pthread_mutex_t lock;
	VECTOR(struct binary *) list;
	struct map index_of_key;
	size_t open_count, first_open;
};

struct symfold_error *binaries_create(const char *cache_directory, struct monitor *monitor,
				      struct binaries **out)
{
	struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
	getrlimit(RLIMIT_NOFILE, &limit);
	TRY(ALLOCATE(*out, 1));
	**out = (struct binaries){.monitor = monitor,
				  .most_open = MIN_OF(limit.rlim_cur / 4, LIMIT_HELD_BINARIES),
				  .lock = PTHREAD_MUTEX_INITIALIZER};
	return cache_open(cache_directory, CACHE_ORIGIN_RECORD, &(*out)->cache);
}

static void binary_destroy(struct binary *binary)
{
	fd_close(&binary->fd);
	free(binary->path);
	free(binary);
}

DEFINE_SCOPED(binary_destroy, struct binary)

void binaries_destroy(struct binaries *binaries)
{
	if (!binaries)
		return;
	VECTOR_FOR_EACH(binary, &binaries->list)
		binary_destroy(*binary);
	vector_deinit(&binaries->list);
	map_deinit(&binaries->index_of_key);
	cache_destroy(binaries->cache);
	free(binaries);
}

// Deleting a file sets its change time too.
static bool was_written_after(const struct stat *status, uint64_t time)
{
	int64_t unix_ns =
		(int64_t)time + clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_MONOTONIC);
	return date_of(status->st_nlink ? status->st_ctim : status->st_mtim) > unix_ns;
}

// A build id is compared only later, since that means reading the file.
static bool may_be_mapped_file(const struct binary *binary, uint64_t time)
{
	if (binary->mapped_id.kind)
		return true;
	// File systems write an int, though the request is declared with a long.
	uint32_t generation[2] = {0};
	bool is_reused = binary->generation && !ioctl(binary->fd, FS_IOC_GETVERSION, generation) &&
			 generation[0] && generation[0] != (uint32_t)binary->generation;
	return binary->status.st_ino == binary->inode && !is_reused &&
	       !(time && was_written_after(&binary->status, time));
}

static PRINTF_LIKE(3) bool try_path(struct binary *binary, uint64_t time, const char *format, ...)
{
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&path, format, arguments);
	va_end(arguments);
	error_destroy(buffer_check(&path) ?: file_open_regular(buffer_string(&path), &binary->fd));
	if (binary->fd >= 0 &&
	    (fstat(binary->fd, &binary->status) || !may_be_mapped_file(binary, time)))
		fd_close(&binary->fd);
	return binary->fd >= 0;
}

static bool is_program_of_process(const struct perf_map *map)
{
	char link[32], target[LIMIT_MAPPED_PATH_BYTES];
	snprintf(link, sizeof(link), "/proc/%" PRIu32 "/exe", map->pid);
	ssize_t size = readlink(link, target, sizeof(target));
	return size > 0 &&
	       bytes_equal(bytes_without_suffix(bytes_of(target, (size_t)size), DELETED),
			   bytes_without_suffix(map->path, DELETED));
}

// The first two ways lead to the mapped file even if it has been deleted, and the first takes
// privileges. The third finds a container's files.
static bool open_mapped_file(struct binary *binary, const struct perf_map *map, uint64_t time)
{
	return try_path(binary, time, "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, map->pid,
			map->start, map->start + map->size) ||
	       (is_program_of_process(map) &&
		try_path(binary, time, "/proc/%" PRIu32 "/exe", map->pid)) ||
	       try_path(binary, time, "/proc/%" PRIu32 "/root%s", map->pid, binary->path) ||
	       try_path(binary, time, "%s", binary->path);
}

// NULL unless it is open or in the cache.
static struct binary *find_usable(struct binaries *binaries, uint64_t key)
{
	pthread_mutex_lock(&binaries->lock);
	uint32_t index = map_find_id(&binaries->index_of_key, key);
	struct binary *binary = index == NO_ID ? NULL : binaries->list.items[index];
	bool is_usable = binary && (binary->fd >= 0 || binary->is_kept);
	pthread_mutex_unlock(&binaries->lock);
	return is_usable ? binary : NULL;
}

// Takes `*binary`, unless too many files are open.
static struct symfold_error *add(struct binaries *binaries, uint64_t key, struct binary **binary,
				 struct binary **out)
{
	pthread_mutex_lock(&binaries->lock);
	struct symfold_error *err = NULL;
	if (binaries->open_count < binaries->most_open) {
		err = vector_reserve(&binaries->list, 1)
			      ?: map_set(&binaries->index_of_key, key, binaries->list.count);
		if (!err) {
			*out = binaries->list.items[binaries->list.count++] = TAKE(*binary);
			binaries->open_count++;
		}
	}
	pthread_mutex_unlock(&binaries->lock);
	return err;
}

struct symfold_error *binaries_hold(struct binaries *binaries, const struct perf_map *map,
				    uint64_t time, struct binary **out)
{
	*out = NULL;
	if (map->mode != PERF_MODE_USER || !map->executable || !bytes_starts_with(map->path, "/") ||
	    (!map->build_id.size &&
	     (perf_path_is_anonymous(map->path) || bytes_ends_with(map->path, ".dump"))))
		return NULL;
	uint64_t key = hash_bytes(map->build_id, hash_bytes(map->path, 0));
	if (map->build_id.size && (*out = find_usable(binaries, key)))
		return NULL;

	SCOPED(binary_destroy) struct binary *binary = NULL;
	TRY(ALLOCATE(binary, 1));
	*binary = (struct binary){.path = strndup((const char *)map->path.data, map->path.size),
				  .mapped_id = identity_of_build_id(map->build_id),
				  .inode = map->inode,
				  .generation = map->inode_generation,
				  .fd = -1};
	if (!binary->path)
		return error_no_memory();
	if (!open_mapped_file(binary, map, time))
		return NULL;
	if (!map->build_id.size) {
		const struct stat *status = &binary->status;
		key = hash_pair(
			hash_pair(key, hash_pair(map->inode, map->inode_generation)),
			hash_pair((uint64_t)status->st_size, (uint64_t)date_of(status->st_mtim)));
		*out = find_usable(binaries, key);
	}
	return *out ? NULL : add(binaries, key, &binary, out);
}

static void close_file(struct binaries *binaries, struct binary *binary, bool is_kept)
{
	pthread_mutex_lock(&binaries->lock);
	binaries->open_count -= binary->fd >= 0;
	binary->is_kept |= is_kept;
	int fd = binary->fd;
	binary->fd = -1;
	pthread_mutex_unlock(&binaries->lock);
	fd_close(&fd);
}

// False if the file is not, or is no longer, the ELF file that was mapped.
static bool read_file(struct binary *binary, struct file_version *version, struct bytes *content)
{
	if (binary->fd < 0)
		return false;
	SCOPED(error_destroy)
	struct symfold_error *err =
		file_version_take(binary->fd, version) ?: file_map(binary->fd, content);
	if (err || version->status.st_size != binary->status.st_size ||
	    date_of(version->status.st_mtim) != date_of(binary->status.st_mtim))
		return false;
	if (!binary->is_examined && elf_has_magic(*content)) {
		struct symbol_file file = {0};
		err = symbol_file_examine(*content, &file) ?: file_version_check(version);
		if (!err && file.kind == CACHE_BINARY &&
		    (!binary->mapped_id.kind || identity_equal(&file.id, &binary->mapped_id))) {
			binary->id = file.id;
			binary->code_digest = file.headers.code_digest;
		}
	}
	binary->is_examined = true;
	return binary->id.kind;
}

struct bytes binaries_build_id(struct binaries *binaries, struct binary *binary)
{
	struct file_version version;
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	if (!binary->is_examined)
		read_file(binary, &version, &content);
	const struct identity *id = &binary->id;
	bool fits = id->kind && !identity_is_content_hash(id) && id->size <= PERF_BUILD_ID_BYTES;
	return bytes_of(id->bytes, fits ? id->size : 0);
}

static bool store(struct binaries *binaries, struct binary *binary)
{
	struct file_version version;
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	if (!read_file(binary, &version, &content))
		return false;
	struct cache_key key = {.kind = CACHE_BINARY, .id = binary->id};
	key.id.name = strrchr(binary->path, '/') + 1;
	if (cache_find(binaries->cache, &key, NULL))
		return true;
	SCOPED(error_destroy)
	struct symfold_error *err = cache_add_file(binaries->cache, &key, content, &version, NULL);
	if (err && !binaries->has_warned)
		monitor_warn(binaries->monitor, "cannot keep a copy of %s: %s", binary->path,
			     error_message(err));
	binaries->has_warned |= err != NULL;
	return !err;
}

struct identity binaries_keep(struct binaries *binaries, struct binary *binary)
{
	if (binary->fd >= 0)
		close_file(binaries, binary, store(binaries, binary));
	return binary->id;
}

void binaries_make_room(struct binaries *binaries)
{
	for (;;) {
		pthread_mutex_lock(&binaries->lock);
		struct binary *oldest = binaries->open_count > binaries->most_open / 2
						? binaries->list.items[binaries->first_open++]
						: NULL;
		pthread_mutex_unlock(&binaries->lock);
		if (!oldest)
			return;
		close_file(binaries, oldest, false);
	}
}

bool binaries_identify(struct binaries *binaries, const struct module *module,
		       struct identity *id_out, uint64_t *code_digest_out)
{
	const struct binary *found = NULL;
	bool is_alone = true;
	pthread_mutex_lock(&binaries->lock);
	VECTOR_FOR_EACH(each, &binaries->list) {
		const struct binary *binary = *each;
		if (binary->inode != module->inode ||
		    binary->generation != module->inode_generation ||
		    strcmp(binary->path, module->path))
			continue;
		is_alone &= binary->id.kind && (!found || identity_equal(&found->id, &binary->id));
		found = found && found->is_kept ? found : binary;
	}
	pthread_mutex_unlock(&binaries->lock);
	if (!found || !found->is_kept || !is_alone)
		return false;
	*id_out = found->id;
	*code_digest_out = found->code_digest;
	return true;
}
