#include "read/source.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/decompress.h"
#include "base/text.h"
#include "read/perf/perf_data.h"
#include "read/text/lines.h"

enum { MOST_LISTED_MEMBERS = 6, WIDEST_PART_GAP = 1024 };

struct walk {
	const struct reader *forced;
	struct monitor *monitor;
	source_visitor *visit;
	void *context;
	// Held until the next file proves not to be another part of it.
	struct source pending;
};

#define MAGIC(literal) literal, sizeof(literal) - 1
#define LEGACY_PPROF "one of pprof's legacy formats; convert it with `pprof -proto PROGRAM FILE`"

// Files that people take for traces. Some hold text that would pass a loose probe.
static const struct {
	const char *magic;
	size_t size;
	const char *complaint;
} lookalikes[] = {
	{MAGIC("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
	 "an OLE compound file, such as an older .diagsession, which is not read; "
	 "unpack it with `7z x` or PerfView and give the .etl files inside"},
	{MAGIC("\177ELF"), "an ELF file, not a trace; record it first with `perf record -g`"},
	{MAGIC("Microsoft C/C++ MSF"), "a PDB file, not a trace; name its folder with --symbols"},
	{MAGIC("SIMPLEPERF"),
	 "the output of `simpleperf report-sample --protobuf`; give the perf.data instead"},
	{MAGIC("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"), LEGACY_PPROF},
	{MAGIC("heap profile: "), LEGACY_PPROF},
	{MAGIC("--- heapz "), LEGACY_PPROF},
	{MAGIC("--- contention"), LEGACY_PPROF},
};

static const char *complaint_about(struct bytes head)
{
	for (size_t i = 0; i < ARRAY_LENGTH(lookalikes); i++) {
		struct bytes magic = bytes_of(lookalikes[i].magic, lookalikes[i].size);
		if (bytes_equal(bytes_head(head, magic.size), magic))
			return lookalikes[i].complaint;
	}
	return head.size ? NULL : "the file is empty";
}

static const char *shown_path(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

static struct symfold_error *peek_head(struct input *input, struct bytes *head)
{
	TRY(input_peek(input, READER_HEAD_BYTES, head));
	*head = bytes_head(*head, READER_HEAD_BYTES);
	return NULL;
}

static void source_deinit(struct source *source)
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
	TRY(peek_head(input, &head));
	TRY(trace_create(input_name(input), walk->monitor, &walk->pending.trace));
	struct trace *trace = walk->pending.trace;
	walk->pending.reader = reader;
	trace->format = reader->name;
	trace->archive = archive;
	trace->fingerprint = hash_bytes128(head, 0);
	trace->modified_unix_ns = input_modified_ns(input);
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
		TRY(peek_head(walk->pending.inputs.items[0], &first));
		TRY(peek_head(*input, &head));
		merges = !bytes_equal(first, head) && reader->same_recording(first, head);
	}
	if (!merges)
		TRY(start_source(walk, reader, *input, path, archive));
	return take_input(walk, input);
}

static struct symfold_error *unwrap(struct input **input, unsigned *depth, struct bytes *head)
{
	TRY(decompress_unwrap(input, depth));
	return peek_head(*input, head);
}

static struct symfold_error *open_member(struct archive *archive, size_t index, unsigned *depth,
					 struct input **input, struct bytes *head)
{
	struct symfold_error *err = archive_open_member(archive, index, input);
	if (!err)
		err = unwrap(input, depth, head);
	return err ? error_wrap(err, "%s:%s", archive_name(archive),
				archive_member_name(archive, index))
		   : NULL;
}

static struct symfold_error *refuse_archive(const struct archive *archive)
{
	SCOPED_VALUE(buffer_deinit) struct buffer names = {0};
	size_t count = archive_count(archive);
	for (size_t i = 0; i < MIN_OF(count, MOST_LISTED_MEMBERS); i++)
		buffer_printf(&names, "%s%s", i ? ", " : "", archive_member_name(archive, i));
	if (count > MOST_LISTED_MEMBERS)
		buffer_printf(&names, " and %zu more", count - MOST_LISTED_MEMBERS);
	return error_create(ERROR_UNSUPPORTED, "%s: the zip holds no trace; it holds %s",
			    archive_name(archive), count ? buffer_string(&names) : "nothing");
}

// The members to read. Logs beside a trace can look like text formats, so only
// the format with the strictest probe counts; failing any, zips within the zip.
static struct symfold_error *choose_members(const struct walk *walk, struct archive *archive,
					    unsigned depth, u32_vector *chosen)
{
	const struct reader *best = NULL;
	for (size_t i = 0; i < archive_count(archive); i++) {
		SCOPED(input_destroy) struct input *input = NULL;
		unsigned member_depth = depth;
		struct bytes head;
		TRY(open_member(archive, i, &member_depth, &input, &head));
		const struct reader *reader = complaint_about(head) ? NULL : reader_detect(head);
		if (walk->forced)
			reader = reader == walk->forced || archive_count(archive) == 1
					 ? walk->forced
					 : NULL;
		if (reader && (!best || reader_precedes(reader, best))) {
			best = reader;
			chosen->count = 0;
		}
		if (reader == best && (reader || archive_probe(head)))
			TRY(vector_push(chosen, (uint32_t)i));
	}
	return chosen->count ? NULL : refuse_archive(archive);
}

static struct symfold_error *add_content(struct walk *walk, struct input **input, struct bytes head,
					 const char *path, struct archive *archive, unsigned depth);

// A zipped directory from `perf record --threads`: `data` is followed by `data.0` and up.
static struct symfold_error *add_numbered_members(struct walk *walk, struct archive *archive,
						  const char *first)
{
	if (!bytes_is(text_base_name(bytes_of_string(first)), "data"))
		return NULL;
	for (unsigned i = 0; walk->pending.reader == &perf_data_reader; i++) {
		char name[PATH_MAX];
		size_t index;
		if (snprintf(name, sizeof(name), "%s.%u", first, i) >= PATH_MAX ||
		    !archive_find(archive, name, &index))
			break;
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
	TRY(choose_members(walk, archive, depth, &chosen));
	VECTOR_FOR_EACH(index, &chosen) {
		SCOPED(input_destroy) struct input *input = NULL;
		unsigned member_depth = depth;
		struct bytes head;
		TRY(open_member(archive, *index, &member_depth, &input, &head));
		input_set_modified_ns(input, modified_ns);
		TRY(add_content(walk, &input, head, path, archive, member_depth));
		TRY(add_numbered_members(walk, archive, archive_member_name(archive, *index)));
	}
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

static struct symfold_error *detect(struct input *input, struct bytes head,
				    const struct reader **out)
{
	const char *complaint = complaint_about(head);
	*out = complaint ? NULL : reader_detect(head);
	if (!*out && !complaint) {
		TRY(lines_peek_past_preamble(input, &head));
		const struct reader *later = reader_detect(head);
		*out = later && later->is_text ? later : NULL;
	}
	if (*out)
		return NULL;
	if (input_fault(input))
		complaint = error_message(input_fault(input));
	return error_create(ERROR_UNSUPPORTED, "%s",
			    complaint ?: "unknown format; name one with --input-format");
}

static struct symfold_error *add_content(struct walk *walk, struct input **input, struct bytes head,
					 const char *path, struct archive *archive, unsigned depth)
{
	if (archive_probe(head))
		return add_archive(walk, input, path, depth);
	const struct reader *reader = walk->forced;
	struct symfold_error *err = reader && head.size ? NULL : detect(*input, head, &reader);
	return err ? error_wrap(err, "%s", input_name(*input))
		   : add_part(walk, reader, input, path, archive);
}

static struct symfold_error *open_file(struct walk *walk, const char *path, unsigned *depth,
				       struct input **input, struct bytes *head)
{
	struct symfold_error *err = input_open(path, walk->monitor, input);
	if (!err)
		err = unwrap(input, depth, head);
	return err ? error_wrap(err, "%s", shown_path(path)) : NULL;
}

static struct symfold_error *add_file(struct walk *walk, const char *path)
{
	SCOPED(input_destroy) struct input *input = NULL;
	unsigned depth = 0;
	struct bytes head;
	TRY(open_file(walk, path, &depth, &input, &head));
	return add_content(walk, &input, head, path, NULL, depth);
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
		if (i > next)
			trace_report_damage(walk->pending.trace,
					    "data.%u is missing, and its samples with it", next);
		next = i + 1;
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
	struct reading reading = {source->inputs.items, source->inputs.count, trace, sink, jobs};
	struct symfold_error *err = source->reader->read(&reading);
	if (error_is(err, ERROR_STOP)) {
		error_destroy(err);
		return NULL;
	}
	VECTOR_FOR_EACH(input, &source->inputs) {
		const struct symfold_error *fault = input_fault(*input);
		if (fault && err)
			err = error_wrap(err, "%s", error_message(fault));
		else if (fault)
			trace_report_cut(trace, "%s; only what came before was read",
					 error_message(fault));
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
		struct symfold_error *err = input_seekable(*input, &fd, &size);
		if (err)
			return error_wrap(err, "%s", input_name(*input));
	}
	TRY(run_reader(source, trace, sink, jobs));
	VECTOR_FOR_EACH(input, &source->inputs)
		input_rewind(*input);
	return NULL;
}
