#include "read/source.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/decompress.h"
#include "base/text.h"
#include "read/detect.h"
#include "read/perf/perf_data.h"
#include "read/zip_members.h"

enum { WIDEST_PART_GAP = 1024 };

struct walk {
	const struct reader *forced;
	struct monitor *monitor;
	source_visitor *visit;
	void *context;
	// Held until the next file proves not to be another part of it.
	struct source pending;
	size_t source_count;
};

static const char *shown_path(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

void source_deinit(struct source *source)
{
	VECTOR_FOR_EACH(input, &source->inputs)
		input_destroy(*input);
	vector_deinit(&source->inputs);
	trace_destroy(source->trace);
	*source = (struct source){0};
}

static struct symfold_error *flush(struct walk *walk)
{
	SCOPED_VALUE(source_deinit) struct source source = walk->pending;
	walk->pending = (struct source){0};
	return source.inputs.count ? walk->visit(walk->context, &source) : NULL;
}

static struct symfold_error *start_source(struct walk *walk, const struct reader *reader,
					  struct input *input, const char *path,
					  struct archive *archive)
{
	struct bytes head;
	TRY(flush(walk));
	TRY(detect_peek_head(input, &head));
	TRY(trace_create(input_name(input), walk->monitor, &walk->pending.trace));
	struct trace *trace = walk->pending.trace;
	walk->pending.reader = reader;
	walk->source_count++;
	trace->format = reader->name;
	trace->archive = archive;
	trace->fingerprint = hash_bytes128(head, 0);
	trace->modified_unix_ns = input_modified_ns(input);
	bool has_stray_bytes = false;
	if (archive)
		TRY(archive_find_stray_bytes(archive, &has_stray_bytes));
	if (has_stray_bytes)
		trace_report_damage(trace, "ignored bytes that are no part of its zip; "
					   "if files were joined, name each of them instead");
	return trace_keep_text(trace, bytes_of_string(strcmp(path, "-") ? path : ""), &trace->path);
}

static struct symfold_error *take_input(struct walk *walk, struct input **input)
{
	TRY(vector_push(&walk->pending.inputs, *input));
	*input = NULL;
	return NULL;
}

static struct symfold_error *add_part(struct walk *walk, const struct reader *reader,
				      struct input **input, const char *path,
				      struct archive *archive)
{
	bool merges = false;
	if (reader == walk->pending.reader && reader->same_recording) {
		struct bytes first, head;
		TRY(detect_peek_head(walk->pending.inputs.items[0], &first));
		TRY(detect_peek_head(*input, &head));
		merges = !bytes_equal(first, head) && reader->same_recording(first, head);
	}
	if (!merges)
		TRY(start_source(walk, reader, *input, path, archive));
	return take_input(walk, input);
}

static struct symfold_error *add_content(struct walk *walk, struct input **input, const char *path,
					 struct archive *archive, unsigned depth);

// `*next` is the part that was due, and becomes the one after `found`.
static void expect_part(struct walk *walk, unsigned found, unsigned *next)
{
	if (found > *next)
		trace_report_damage(walk->pending.trace,
				    "data.%u is missing, and its samples with it", *next);
	*next = found + 1;
}

// A zipped directory from `perf record --threads`: `data` is followed by `data.0` and up.
static struct symfold_error *add_numbered_members(struct walk *walk, struct archive *archive,
						  const char *first)
{
	if (!bytes_is(text_base_name(bytes_of_string(first)), "data"))
		return NULL;
	for (unsigned i = 0, next = 0;
	     walk->pending.reader == &perf_data_reader && i < next + WIDEST_PART_GAP; i++) {
		char name[PATH_MAX];
		size_t index;
		if (snprintf(name, sizeof(name), "%s.%u", first, i) >= PATH_MAX ||
		    !archive_find(archive, name, &index))
			continue;
		expect_part(walk, i, &next);
		SCOPED(input_destroy) struct input *input = NULL;
		struct symfold_error *err = archive_open_member(archive, index, &input);
		if (err)
			return error_wrap(err, "%s:%s", archive_name(archive), name);
		TRY(take_input(walk, &input));
	}
	return NULL;
}

static struct symfold_error *add_members(struct walk *walk, struct archive *archive,
					 const char *path, unsigned depth, int64_t modified_ns)
{
	SCOPED_VALUE(vector_deinit) u32_vector chosen = {0};
	TRY(zip_members_choose(archive, walk->forced, depth, walk->monitor, &chosen));
	size_t earlier_sources = walk->source_count;
	VECTOR_FOR_EACH(index, &chosen) {
		SCOPED(input_destroy) struct input *input = NULL;
		unsigned member_depth = depth;
		TRY(zip_members_open(archive, *index, &member_depth, &input));
		input_set_modified_ns(input, modified_ns);
		TRY(add_content(walk, &input, path, archive, member_depth));
		TRY(add_numbered_members(walk, archive, archive_member_name(archive, *index)));
	}
	if (chosen.count > 1 && walk->source_count > earlier_sources + 1)
		zip_members_note_sum(archive, &chosen, walk->monitor);
	return flush(walk);
}

static struct symfold_error *add_archive(struct walk *walk, struct input **input, const char *path,
					 unsigned depth)
{
	TRY(flush(walk));
	int64_t modified_ns = input_modified_ns(*input);
	SCOPED(archive_destroy) struct archive *archive = NULL;
	struct symfold_error *err = decompress_enter_wrapper(&depth);
	if (!err)
		err = archive_open(TAKE(*input), walk->monitor, &archive);
	if (err)
		return error_wrap(err, "%s", shown_path(path));
	err = add_members(walk, archive, path, depth, modified_ns);
	source_deinit(&walk->pending); // after a failure it still borrows the archive
	return err;
}

static struct symfold_error *add_content(struct walk *walk, struct input **input, const char *path,
					 struct archive *archive, unsigned depth)
{
	struct bytes head;
	TRY(detect_peek_head(*input, &head));
	if (archive_probe(head))
		return add_archive(walk, input, path, depth);
	const struct reader *reader;
	struct symfold_error *err = detect_format(*input, walk->forced, &reader);
	return err ? error_wrap(err, "%s", input_name(*input))
		   : add_part(walk, reader, input, path, archive);
}

static struct symfold_error *add_file(struct walk *walk, const char *path)
{
	SCOPED(input_destroy) struct input *input = NULL;
	unsigned depth = 0;
	struct symfold_error *err = input_open(path, walk->monitor, &input);
	if (!err)
		err = detect_unwrap(&input, &depth);
	return err ? error_wrap(err, "%s", shown_path(path))
		   : add_content(walk, &input, path, NULL, depth);
}

// What `perf record --threads` writes: `data`, then `data.0` and up.
static struct symfold_error *add_directory(struct walk *walk, const char *directory)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/data", directory);
	if (access(path, F_OK))
		return error_create(ERROR_UNSUPPORTED,
				    "%s: a directory, but not one from `perf record --threads`",
				    directory);
	TRY(add_file(walk, path));
	for (unsigned i = 0, next = 0; walk->pending.reader && i < next + WIDEST_PART_GAP; i++) {
		snprintf(path, sizeof(path), "%s/data.%u", directory, i);
		if (access(path, F_OK))
			continue;
		expect_part(walk, i, &next);
		SCOPED(input_destroy) struct input *input = NULL;
		struct symfold_error *err = input_open(path, walk->monitor, &input);
		if (err)
			return error_wrap(err, "%s", path);
		TRY(take_input(walk, &input));
	}
	return flush(walk);
}

static struct symfold_error *add_path(struct walk *walk, const char *path)
{
	struct stat status;
	bool is_directory = strcmp(path, "-") && !stat(path, &status) && S_ISDIR(status.st_mode);
	return is_directory ? add_directory(walk, path) : add_file(walk, path);
}

struct symfold_error *source_visit_all(const trace_paths *paths, const char *format,
				       struct monitor *monitor, source_visitor *visit,
				       void *context)
{
	struct walk walk = {.monitor = monitor, .visit = visit, .context = context};
	struct symfold_error *err = format ? reader_find(format, &walk.forced) : NULL;
	for (size_t i = 0; !err && i < paths->count; i++)
		err = add_path(&walk, paths->items[i]);
	if (!err)
		err = flush(&walk);
	source_deinit(&walk.pending);
	return err;
}

static struct symfold_error *run_reader(struct source *source, struct trace *trace,
					struct event_sink *sink, unsigned jobs)
{
	struct reading reading = {source->inputs.items, source->inputs.count, trace, sink, jobs,
				  source->ignores_lines};
	VECTOR_FOR_EACH(input, &source->inputs)
		input_set_jobs(*input, jobs);
	struct symfold_error *err = source->reader->read(&reading);
	bool stopped = error_is(err, ERROR_STOP);
	if (stopped)
		error_destroy(TAKE(err));
	VECTOR_FOR_EACH(input, &source->inputs) {
		err = err ?: input_verify(*input);
		const struct symfold_error *fault = input_fault(*input);
		if (fault && err)
			err = error_wrap(err, "%s", error_message(fault));
		else if (fault && !stopped)
			trace_report_cut(trace, "%s; only what came before was read",
					 error_message(fault));
		if (!err)
			reader_report_stray_bytes(trace, "the compressed data",
						  input_stray_bytes(*input));
	}
	return err ? error_wrap(err, "%s", trace->name) : NULL;
}

struct symfold_error *source_read(struct source *source, struct event_sink *sink, unsigned jobs)
{
	return run_reader(source, source->trace, sink, jobs);
}

struct symfold_error *source_preview(struct source *source, struct trace *trace,
				     struct event_sink *sink, unsigned jobs)
{
	VECTOR_FOR_EACH(input, &source->inputs) {
		int fd;
		uint64_t size;
		input_set_jobs(*input, jobs);
		struct symfold_error *err = input_seekable(*input, &fd, &size);
		if (err)
			return error_wrap(err, "%s", input_name(*input));
	}
	TRY(run_reader(source, trace, sink, jobs));
	VECTOR_FOR_EACH(input, &source->inputs)
		input_rewind(*input);
	return NULL;
}
