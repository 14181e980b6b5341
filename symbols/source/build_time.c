#include "symbols/source/build_time.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/find/sysroot.h"
#include "symbols/formats.h"

static struct symfold_error *examine(const struct index_info *info, const char *path,
				     struct statx *out)
{
	SCOPED_VALUE(fd_close) int fd = -1;
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	struct symbol_file file = {0};
	TRY(file_open_regular(path, &fd));
	TRY(file_map(fd, &content));
	TRY(symbol_file_examine(content, &file));
	TRY(symbol_file_match(&file, &info->id));
	if (code_digests_differ(file.headers.code_digest, info->code_digest))
		return error_create(ERROR_NOT_FOUND, "it has other code");
	if (statx(fd, "", AT_EMPTY_PATH, STATX_MTIME | STATX_BTIME, out))
		return error_errno("cannot read");
	return NULL;
}

// Every file of the module was written after the compiler ran, so the earliest time is the best.
static bool take_times(const struct index_info *info, const char *path, struct build_time *times)
{
	struct statx status = {0};
	SCOPED(error_destroy) struct symfold_error *err = examine(info, path, &status);
	if (err)
		return false;
	int64_t modified_ns = date_of_statx(status.stx_mtime);
	int64_t born_ns =
		status.stx_mask & STATX_BTIME ? date_of_statx(status.stx_btime) : modified_ns;
	times->built_ns = MIN_OF(times->built_ns, modified_ns);
	times->arrived_ns = MIN_OF(times->arrived_ns, born_ns);
	return true;
}

static bool is_named_by_user(const struct search_context *context, const char *path)
{
	VECTOR_FOR_EACH(named, &context->options.symbol_paths) {
		struct bytes place = bytes_without_suffix(bytes_of_string(*named), "/");
		if (bytes_equal(bytes_head(bytes_of_string(path), place.size), place) &&
		    (!path[place.size] || path[place.size] == '/'))
			return true;
	}
	return false;
}

struct symfold_error *build_time_find(const struct search_context *context,
				      const struct index_info *info, const char *module_path,
				      int64_t recorded_ns, struct build_time *out)
{
	struct build_time times = {.built_ns = recorded_ns ?: INT64_MAX,
				   .arrived_ns = recorded_ns ?: INT64_MAX};
	bool is_known = false;
	VECTOR_FOR_EACH(root, &context->roots) {
		SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
		sysroot_resolve(&path, *root, module_path);
		TRY(buffer_check(&path));
		if (take_times(info, buffer_string(&path), &times)) {
			is_known = true;
			times.is_outside_sysroots |= !**root;
		}
	}
	if (strcmp(info->source, module_path) && take_times(info, info->source, &times) &&
	    is_named_by_user(context, info->source))
		is_known = times.is_outside_sysroots = true;
	*out = is_known ? times : (struct build_time){0};
	return NULL;
}

struct symfold_error *build_time_consult_original(const struct index_info *info,
						  const char *module_path,
						  struct bytes build_directory,
						  struct build_time *times)
{
	if (!times->built_ns || !bytes_starts_with(build_directory, "/"))
		return NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	buffer_printf(&path, "%.*s/%.*s", BYTES_FORMAT(build_directory),
		      BYTES_FORMAT(text_base_name(bytes_of_string(module_path))));
	TRY(buffer_check(&path));
	if (strcmp(buffer_string(&path), module_path))
		take_times(info, buffer_string(&path), times);
	return NULL;
}
