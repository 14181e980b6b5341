#include "symbols/load/index_source.h"

#include <fcntl.h>

#include "base/file.h"
#include "symbols/dwarf/split_places.h"
#include "symbols/kernel/kallsyms.h"
#include "symbols/load/indexer_process.h"

static const struct symbol_file *present(const struct symbol_file *file)
{
	return file && file->path ? file : NULL;
}

static const struct symbol_file *richest_of(const struct index_source *source)
{
	return symbol_files_richest(present(source->binary), present(source->debug));
}

bool index_source_is_breakpad(const struct index_source *source)
{
	const struct symbol_file *richest = richest_of(source);
	return richest && richest->kind == CACHE_BREAKPAD;
}

static bool is_named_by_kallsyms(const struct index_source *source)
{
	const struct symbol_file *richest = richest_of(source);
	// Without DWARF, a module's file has nothing that kallsyms lacks.
	bool only_places_code = richest && richest->headers.loader_moves_code &&
				richest->richness == RICHNESS_DEBUG_INFO;
	return source->kallsyms_source && !only_places_code;
}

struct index_info index_source_forecast(const struct index_source *source)
{
	if (is_named_by_kallsyms(source))
		return (struct index_info){.id = source->id,
					   .richness = RICHNESS_SYMBOLS,
					   .source = source->kallsyms_source,
					   .warning = ""};
	struct index_info info =
		symbol_files_describe(present(source->binary), present(source->debug));
	info.id = source->id;
	info.is_detailed =
		source->wants_details && info.richness && richest_of(source)->format->gives_details;
	info.lacks_files = info.richness == RICHNESS_DEBUG_INFO &&
			   *richest_of(source)->headers.alternate_path &&
			   !present(source->alternate);
	return info;
}

uint64_t index_source_split_stamp(const struct index_source *source, const char *missing_units)
{
	if (!*missing_units || !richest_of(source))
		return 0;
	bool has_debug_file = source->debug && source->debug->kind == CACHE_DEBUG_FILE;
	struct split_places places = {
		.binary = source->binary ? source->binary->path : NULL,
		.debug_file = has_debug_file ? source->debug->path : NULL,
		.package = source->package,
		.sysroots = source->sysroots,
		.sysroot_count = source->sysroot_count,
	};
	return split_stamp(&places, missing_units);
}

static void close_files(struct indexer_request *request)
{
	for (size_t role = 0; role < FILE_ROLE_COUNT; role++) {
		if (request->files[role].fd > 0)
			close(request->files[role].fd);
	}
}

// The copy lies above the three standard descriptors, which the indexer needs for itself.
static struct symfold_error *share(int fd, struct request_file *out)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (copy < 0)
		return error_errno("cannot pass the file to " INDEXER_PROGRAM);
	out->fd = copy;
	return NULL;
}

static struct symfold_error *share_file(const struct symbol_file *file, struct request_file *out)
{
	if (!present(file))
		return NULL;
	*out = (struct request_file){.path = file->path, .id = file->id};
	if (file->fd > 0)
		return share(file->fd, out);
	SCOPED_VALUE(fd_close) int fd = -1;
	TRY(file_open_regular(file->path, &fd));
	return share(fd, out);
}

static struct symfold_error *add_files(const struct index_source *source,
				       struct indexer_request *request)
{
	const struct symbol_file *richest = richest_of(source);
	request->format = richest->format;
	request->source = richest->source;
	request->details = source->wants_details && richest->format->gives_details;
	TRY(share_file(source->binary, &request->files[FILE_BINARY]));
	if (present(source->debug) && source->debug->format == richest->format)
		TRY(share_file(source->debug, &request->files[FILE_DEBUG]));
	// If one of these has gone since it was found, the index says that it lacks files.
	error_destroy(share_file(source->alternate, &request->files[FILE_ALTERNATE]));
	error_destroy(share_file(&(struct symbol_file){.path = source->package},
				 &request->files[FILE_PACKAGE]));
	return NULL;
}

static struct symfold_error *add_kallsyms(const struct index_source *source,
					  struct indexer_request *request)
{
	SCOPED_VALUE(fd_close) int fd = -1;
	TRY(indexer_create_channel(source->kallsyms, &fd));
	return share(fd, &request->files[FILE_KALLSYMS]);
}

// A file that is written over meanwhile reads as a mixture of two files, or as zeros.
static struct symfold_error *index_steady_files(const struct indexer_request *request,
						const struct monitor *monitor, struct index **out)
{
	struct file_version versions[FILE_ROLE_COUNT];
	size_t count = 0;
	for (size_t role = 0; role < FILE_ROLE_COUNT; role++) {
		if (request->files[role].fd > 0)
			TRY(file_version_take(request->files[role].fd, &versions[count++]));
	}
	SCOPED(index_destroy) struct index *index = NULL;
	SCOPED(error_destroy) struct symfold_error *err = indexer_run(request, monitor, &index);
	for (size_t i = 0; i < count && !error_is_fatal(err); i++)
		TRY(file_version_check(&versions[i]));
	*out = err ? NULL : TAKE(index);
	return TAKE(err);
}

// `asked` says what is wanted, and `source` from what.
static struct symfold_error *run(const struct index_source *source, struct indexer_request asked,
				 struct index **out)
{
	SCOPED_VALUE(close_files) struct indexer_request request = asked;
	request.id = source->id;
	request.jobs = source->jobs;
	request.sysroots = source->sysroots;
	request.sysroot_count = source->sysroot_count;
	if (source->kallsyms_source)
		TRY(add_kallsyms(source, &request));
	if (is_named_by_kallsyms(source)) {
		request.format = symbol_format_named(KALLSYMS_FORMAT);
		request.source = source->kallsyms_source;
	} else {
		TRY(add_files(source, &request));
	}
	return index_steady_files(&request, source->monitor, out);
}

struct symfold_error *index_source_build(const struct index_source *source,
					 struct wanted_addresses wanted, struct index **out)
{
	return run(source, (struct indexer_request){.wanted = wanted}, out);
}

struct symfold_error *index_source_build_symbols(const struct index_source *source,
						 struct wanted_addresses wanted, struct index **out)
{
	return run(source, (struct indexer_request){.wanted = wanted, .skip_dwarf = true}, out);
}

struct symfold_error *index_source_build_unwind_rules(const struct index_source *source,
						      struct index **out)
{
	struct index_source files = *source;
	files.kallsyms_source = NULL;
	if (index_source_is_breakpad(source))
		files.debug = NULL;
	struct indexer_request request = {
		.wanted = no_addresses(), .unwind_rules = true, .skip_dwarf = true};
	return run(&files, request, out);
}
