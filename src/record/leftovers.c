#include "record/leftovers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "read/perf/modules.h"
#include "record/runtimes.h"
#include "symbols/find/recording_date.h"

// The values in `leftovers.pids`.
enum { MAKES_CODE = 1, IS_DOTNET };

void leftovers_deinit(struct leftovers *leftovers)
{
	map_deinit(&leftovers->pids);
	string_pool_deinit(&leftovers->folders);
}

struct symfold_error *leftovers_see_mapping(struct leftovers *leftovers, const struct perf_map *map)
{
	bool is_dotnet = bytes_ends_with(map->path, "/libcoreclr.so");
	if (!is_dotnet && !perf_path_is_anonymous(map->path))
		return NULL;
	uint64_t *kind;
	TRY(map_slot(&leftovers->pids, map->pid, &kind));
	bool is_new = !*kind;
	*kind = MAX_OF(*kind, is_dotnet ? IS_DOTNET : MAKES_CODE);
	if (!is_new)
		return NULL;
	char link[32], folder[PATH_MAX];
	snprintf(link, sizeof(link), "/proc/%" PRIu32 "/cwd", map->pid);
	ssize_t size = readlink(link, folder, sizeof(folder));
	uint32_t id;
	return size > 0 ? string_pool_intern(&leftovers->folders, bytes_of(folder, (size_t)size),
					     &id)
			: NULL;
}

static bool has_ended(uint64_t pid)
{
	return kill((pid_t)pid, 0) && errno == ESRCH;
}

// File systems date a file by a clock that lags by up to a tick.
static bool is_new_file(const struct leftovers *leftovers, const struct stat *status)
{
	return S_ISREG(status->st_mode) &&
	       date_of(status->st_mtim) + TICK_NS >= leftovers->began_unix_ns;
}

static void remove_if_new(const struct leftovers *leftovers, const char *path)
{
	struct stat status;
	if (!lstat(path, &status) && is_new_file(leftovers, &status))
		unlink(path);
}

// Most runtimes let every user read the map, which names the program's functions and files.
static void make_map_private(const struct leftovers *leftovers, uint64_t pid)
{
	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%" PRIu64 ".map", pid);
	SCOPED_VALUE(fd_close) int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	if (fd >= 0 && !fstat(fd, &status) && is_new_file(leftovers, &status) &&
	    status.st_nlink == 1)
		fchmod(fd, status.st_mode & S_IRWXU);
}

// Otherwise the user has asked V8 to log something, as with --prof, and wants the file.
static bool has_only_bookkeeping(const char *path)
{
	static const char *const kinds[] = {"v8-version", "v8-platform",   "new",
					    "delete",	  "heap-capacity", "heap-available"};
	SCOPED_VALUE(file_unmap) struct bytes text = {0};
	SCOPED(error_destroy) struct symfold_error *err = file_map_path(path, &text);
	for (struct bytes rest = text; rest.size;) {
		struct bytes line = text_split(&rest, '\n'), kind = text_split(&line, ',');
		size_t i = 0;
		while (i < ARRAY_LENGTH(kinds) && !bytes_is(kind, kinds[i]))
			i++;
		if (i == ARRAY_LENGTH(kinds))
			return false;
	}
	return !err;
}

// V8 calls its log isolate-ADDRESS-PID-v8.log.
static bool is_log_of_ended_process(const struct leftovers *leftovers, struct bytes name)
{
	uint64_t pid;
	return bytes_is(text_split(&name, '-'), "isolate") && text_split(&name, '-').size &&
	       text_parse_decimal(text_split(&name, '-'), &pid) && bytes_is(name, "v8.log") &&
	       map_find(&leftovers->pids, pid) && has_ended(pid);
}

static void remove_v8_logs(const struct leftovers *leftovers, const char *folder)
{
	DIR *entries = opendir(folder);
	if (!entries)
		return;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		if (!is_log_of_ended_process(leftovers, bytes_of_string(entry->d_name)))
			continue;
		SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
		buffer_printf(&path, "%s/%s", folder, entry->d_name);
		if (!path.failed && has_only_bookkeeping(buffer_string(&path)))
			remove_if_new(leftovers, buffer_string(&path));
	}
	closedir(entries);
}

static void remove_from_tmp(const struct leftovers *leftovers, const char *stem, uint64_t pid,
			    const char *extension)
{
	char path[64];
	snprintf(path, sizeof(path), "/tmp/%s-%" PRIu64 ".%s", stem, pid, extension);
	remove_if_new(leftovers, path);
}

void leftovers_remove(const struct leftovers *leftovers, const struct map *sampled_pids,
		      bool names_are_kept)
{
	bool wants_dumps = runtime_is_set_by_user(RUNTIME_DOTNET);
	bool wants_maps = wants_dumps || runtime_is_set_by_user(RUNTIME_NODE) ||
			  runtime_is_set_by_user(RUNTIME_PYTHON) ||
			  runtime_is_set_by_user(RUNTIME_JVM) ||
			  runtime_is_set_by_user(RUNTIME_JAVA_COMMAND);
	VECTOR_FOR_EACH(process, &leftovers->pids.entries) {
		bool is_sampled = map_find(sampled_pids, process->key);
		if (!wants_maps)
			make_map_private(leftovers, process->key);
		if (!has_ended(process->key))
			continue;
		if (!is_sampled && !wants_maps)
			remove_from_tmp(leftovers, "perf", process->key, "map");
		if (process->value == IS_DOTNET && !wants_dumps &&
		    (names_are_kept || !is_sampled)) {
			remove_from_tmp(leftovers, "jit", process->key, "dump");
			remove_from_tmp(leftovers, "perfinfo", process->key, "map");
		}
	}
	if (!leftovers->pids.entries.count)
		return;
	// A process that ended at once could not be asked for its folder.
	remove_v8_logs(leftovers, ".");
	for (uint32_t id = 1; id < string_pool_count(&leftovers->folders); id++)
		remove_v8_logs(leftovers, string_pool_text(&leftovers->folders, id));
}
