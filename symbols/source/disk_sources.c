#include "symbols/source/disk_sources.h"

#include <sys/stat.h>

#include "base/file.h"
#include "symbols/find/sysroot.h"
#include "symbols/source/checksum.h"
#include "symbols/source/source_path.h"

// How a file was reached, which decides what evidence it needs if it has no checksum.
enum route { NAMED_BY_USER, BELOW_SOURCE_PATH, IN_SYSROOT, AT_RECORDED_PATH };

// Both the recorded name and that of the file behind any links must be a source file's.
static struct symfold_error *check_name(const struct source_search *search, const char *path,
					enum source_kind least)
{
	SCOPED(free) char *real = realpath(path, NULL);
	if (!real)
		return error_errno("cannot open");
	if (source_path_kind(search->record.path) < least ||
	    source_path_kind(bytes_of_string(real)) < least)
		return error_create(
			ERROR_UNSUPPORTED,
			"it has no checksum, and its name is not that of a source file");
	return NULL;
}

// Go's library is the folder `src` of its installation, which may be of another version here.
static bool is_in_go_library(const char *path)
{
	for (const char *at = path; (at = strstr(at, "/src/")); at++) {
		SCOPED_VALUE(buffer_deinit) struct buffer runtime = {0};
		buffer_printf(&runtime, "%.*s/src/runtime/proc.go", (int)(at - path), path);
		if (runtime.failed || !access(buffer_string(&runtime), F_OK))
			return true;
	}
	return false;
}

// A binary from elsewhere is younger than this machine's headers, and was not built from them.
static bool was_built_here(const struct source_search *search)
{
	if (!search->build_time.is_outside_sysroots)
		return false;
	struct bytes directory = search->record.build_directory, file = search->record.path;
	// Go compiles each package in its own folder, but records that folder as ".".
	if (bytes_is(directory, ".") && bytes_starts_with(file, "/") &&
	    bytes_ends_with(file, ".go")) {
		SCOPED(free) char *go_file = strndup((const char *)file.data, file.size);
		return go_file && !is_in_go_library(go_file);
	}
	SCOPED(free)
	char *path = bytes_starts_with(directory, "/")
			     ? strndup((const char *)directory.data, directory.size)
			     : NULL;
	return path && !access(path, F_OK);
}

static struct symfold_error *check_date(const struct source_search *search,
					const struct stat *status, enum route route)
{
	const struct build_time *times = &search->build_time;
	if (!search->index)
		return error_create(
			ERROR_UNSUPPORTED,
			"the trace has no checksum to show that it is the code that ran");
	if (!times->built_ns)
		return error_create(ERROR_UNSUPPORTED,
				    "it has no checksum, and the binary is not at hand to show "
				    "that it has not changed since the build");
	if (route == AT_RECORDED_PATH && !was_built_here(search))
		return error_create(ERROR_UNSUPPORTED,
				    "it has no checksum, and nothing shows that the binary was "
				    "built on this machine");
	if (date_of(status->st_mtim) >= times->built_ns)
		return error_create(ERROR_DAMAGED, "it was changed after the binary was built");
	// `mv` and `cp -p` put another text there with an old date. A sysroot is all such copies.
	if (route == AT_RECORDED_PATH &&
	    date_of(status->st_ctim) >= MAX_OF(times->built_ns, times->arrived_ns))
		return error_create(ERROR_DAMAGED,
				    "it was changed or replaced after the binary was built");
	return NULL;
}

static struct symfold_error *check_evidence(const struct source_search *search, const char *path,
					    const struct stat *status, enum route route)
{
	if (checksum_is_recorded(&search->record) || route == NAMED_BY_USER)
		return NULL;
	TRY(check_name(search, path, search->index ? SOURCE_KIND_FRAGMENT : SOURCE_KIND_SCRIPT));
	return route == BELOW_SOURCE_PATH ? NULL : check_date(search, status, route);
}

// It is read and not mapped, since an editor may cut it short at any moment.
static struct symfold_error *read_file(const struct source_search *search, const char *path,
				       enum route route, struct buffer *out)
{
	SCOPED_VALUE(fd_close) int fd = -1;
	struct stat before, after;
	TRY(file_open_regular(path, &fd));
	if (fstat(fd, &before))
		return error_errno("cannot read");
	TRY(source_text_check_size((uint64_t)before.st_size));
	TRY(check_evidence(search, path, &before, route));
	size_t size = (size_t)before.st_size, read_size;
	char *content = buffer_extend(out, size);
	TRY(buffer_check(out));
	TRY(file_read_at(fd, 0, content, size, &read_size));
	if (read_size != size || fstat(fd, &after) || after.st_size != before.st_size ||
	    date_of(after.st_ctim) != date_of(before.st_ctim))
		return error_create(ERROR_DAMAGED, "it changed while it was being read");
	return NULL;
}

static struct symfold_error *try_file(struct source_search *search, const struct buffer *path,
				      enum route route)
{
	TRY(buffer_check(path));
	if (source_search_is_done(search))
		return NULL;
	const char *place = buffer_string(path);
	SCOPED_VALUE(buffer_deinit) struct buffer content = {0};
	SCOPED(error_destroy) struct symfold_error *err = read_file(search, place, route, &content);
	bool is_mapped = route == NAMED_BY_USER || route == BELOW_SOURCE_PATH;
	// Whoever wrote a rule wants to know where it led.
	if (error_is(err, ERROR_NOT_FOUND) && !is_mapped)
		return NULL;
	if (err)
		return source_search_refuse(search, place, TAKE(err));
	return source_search_offer(search, place, buffer_bytes(&content),
				   is_mapped ? SOURCE_VOUCHED : SOURCE_UNCHANGED);
}

struct symfold_error *disk_sources_try_mapped(struct source_search *search)
{
	VECTOR_FOR_EACH(rule, &search->context->options.source_paths) {
		SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
		bool is_whole;
		if (source_path_map(*rule, search->record.path, &path, &is_whole))
			TRY(try_file(search, &path, is_whole ? NAMED_BY_USER : BELOW_SOURCE_PATH));
	}
	return NULL;
}

struct symfold_error *disk_sources_try_recorded(struct source_search *search)
{
	SCOPED_VALUE(buffer_deinit) struct buffer recorded = {0};
	buffer_append(&recorded, search->record.path);
	TRY(buffer_check(&recorded));
	// Only a checksum can show that a relative path counts from the working directory.
	if (*buffer_string(&recorded) != '/')
		return checksum_is_recorded(&search->record)
			       ? try_file(search, &recorded, AT_RECORDED_PATH)
			       : NULL;
	VECTOR_FOR_EACH(root, &search->context->roots) {
		SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
		// Unlike the system, this also finds `build/../a.c` when `build` has gone.
		if (**root || access(buffer_string(&recorded), F_OK))
			sysroot_resolve(&path, *root, buffer_string(&recorded));
		else
			buffer_append(&path, buffer_bytes(&recorded));
		TRY(try_file(search, &path, **root ? IN_SYSROOT : AT_RECORDED_PATH));
	}
	return NULL;
}
