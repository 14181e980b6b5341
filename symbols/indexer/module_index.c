#include "symbols/indexer/module_index.h"

#include "base/file.h"
#include "symbols/kernel/kallsyms.h"

static struct symfold_error *map_files(const struct indexer_request *request, struct index_job *job)
{
	for (size_t role = 0; role < FILE_ROLE_COUNT; role++) {
		job->files[role].path = request->files[role].path;
		if (request->files[role].fd)
			TRY(file_map(request->files[role].fd, &job->files[role].content));
	}
	return NULL;
}

static struct symfold_error *examine(const struct request_file *asked, struct bytes content,
				     struct symbol_file *out)
{
	TRY(symbol_file_examine_for(content, &asked->id, out));
	if (asked->id.kind && !identity_equal(&asked->id, &out->id))
		return error_create(ERROR_NOT_FOUND, "it was replaced by another build");
	return NULL;
}

// Every file has a say in the description, but the format is shown only its own.
static struct symfold_error *describe(const struct indexer_request *request, struct index_job *job)
{
	struct symbol_file files[FILE_DEBUG + 1] = {0};
	const struct symbol_file *examined[FILE_DEBUG + 1] = {0};
	bool has_own_file = false;
	for (size_t role = FILE_BINARY; role <= FILE_DEBUG; role++) {
		struct bytes *content = &job->files[role].content;
		if (!content->data)
			continue;
		TRY(examine(&request->files[role], *content, &files[role]));
		examined[role] = &files[role];
		if (files[role].format != request->format) {
			file_unmap(content);
			continue;
		}
		has_own_file = true;
		job->files[role].part = bytes_head(bytes_skip(*content, files[role].part_offset),
						   files[role].part_size);
	}
	if (!has_own_file)
		return error_create(ERROR_USAGE, "the request has no %s file",
				    request->format->name);
	TRY(kallsyms_list_code(job->files[FILE_KALLSYMS].content, &job->loaded_symbols));
	job->info = symbol_files_describe(examined[FILE_BINARY], examined[FILE_DEBUG]);
	if (request->skip_dwarf)
		job->info.richness = MIN_OF(job->info.richness, RICHNESS_SYMBOLS);
	return NULL;
}

struct symfold_error *module_index_build(const struct indexer_request *request, struct buffer *out)
{
	SCOPED_VALUE(index_job_deinit)
	struct index_job job = {
		.sysroots = request->sysroots,
		.sysroot_count = request->sysroot_count,
		.jobs = request->jobs,
		.skips_dwarf = request->skip_dwarf,
		.wants_unwind_rules = request->unwind_rules,
	};
	TRY(map_files(request, &job));
	if (request->format->examine)
		TRY(describe(request, &job));
	job.info.id = request->id;
	job.info.source = request->source;
	enum index_richness forecast = job.info.richness;
	TRY(index_builder_create(request->wanted, &job.builder));
	if (request->details)
		index_builder_make_detailed(job.builder);
	TRY(request->format->index(&job));
	// It must not depend on the addresses wanted, since it is compared with later forecasts.
	if (request->format->examine)
		job.info.richness = forecast;
	return index_job_finish(&job, out);
}
