#include "symbols/index/job.h"

#include "base/file.h"

void index_job_deinit(struct index_job *job)
{
	buffer_deinit(&job->warning);
	buffer_deinit(&job->missing_units);
	buffer_deinit(&job->unwind_table);
	vector_deinit(&job->loaded_symbols);
	index_builder_destroy(job->builder);
	for (size_t role = 0; role < FILE_ROLE_COUNT; role++)
		file_unmap(&job->files[role].content);
}

struct symfold_error *index_job_tolerate(struct index_job *job, struct symfold_error *err)
{
	if (!err || error_is_fatal(err))
		return err;
	if (!buffer_size(&job->warning))
		buffer_append_string(&job->warning, error_message(err));
	error_destroy(err);
	return buffer_check(&job->warning);
}

struct symfold_error *index_job_finish(struct index_job *job, struct buffer *out)
{
	struct index_info info = job->info;
	if (buffer_size(&job->warning))
		info.warning = buffer_string(&job->warning);
	info.missing_units = buffer_string(&job->missing_units);
	info.lacks_files |= *info.missing_units != 0;
	info.unwind_table = buffer_bytes(&job->unwind_table);
	index_builder_set_jobs(job->builder, job->jobs);
	return index_builder_finish(job->builder, &info, out);
}
