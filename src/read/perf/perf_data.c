// Records go from the scanner, in file order, through the queue to the decoder, in time order.
#include "read/perf/perf_data.h"

#include "base/text.h"
#include "read/perf/decoder.h"
#include "read/perf/linux_threads.h"
#include "read/perf/scanner.h"

// How far the work that a sink puts off tends to lag behind the decoder.
enum { LAG_BYTES = 10 << 20 };

struct session {
	struct perf_header header;
	struct perf_decoder decoder;
	struct perf_queue *queue;
	VECTOR(struct mapped_stream) files; // by input
	// With several files, a round in one says nothing about the others.
	bool trusts_rounds;
	uint64_t newest_in_round, newest_in_last_round;
	uint64_t digest;
	unsigned jobs;
};

static void session_deinit(struct session *session)
{
	perf_queue_destroy(session->queue);
	VECTOR_FOR_EACH(file, &session->files)
		mapped_stream_deinit(file);
	vector_deinit(&session->files);
	perf_decoder_deinit(&session->decoder);
	perf_header_deinit(&session->header);
}

// Decodes the records up to time `limit`; UINT64_MAX means that no more will come.
static struct symfold_error *release(struct session *session, uint64_t limit)
{
	for (;;) {
		const struct perf_oldest *oldest;
		TRY(monitor_check(session->header.trace->monitor));
		TRY(perf_queue_peek(session->queue, limit, &oldest));
		if (!oldest || (limit != UINT64_MAX &&
				!perf_decoder_is_ready(&session->decoder, &oldest->record)))
			return NULL;
		session->decoder.sink->lent = oldest->file;
		TRY(perf_decoder_take(&session->decoder, &oldest->record));
		perf_queue_pop(session->queue);
	}
}

// In a round perf empties each CPU's buffer once, so only what is no newer than
// the round before is sure to be complete. Taking the older of the two keeps one
// damaged time from releasing everything.
static struct symfold_error *finish_round(struct session *session)
{
	uint64_t limit = MIN_OF(session->newest_in_last_round, session->newest_in_round);
	session->newest_in_last_round = session->newest_in_round;
	session->newest_in_round = 0;
	return session->trusts_rounds ? release(session, limit) : NULL;
}

// Cache entries are filed under the digest, so it must never change. Of a sample, only so much is
// read as tells recordings apart.
static void add_to_digest(struct session *session, struct perf_record record, uint64_t time)
{
	uint64_t content = record.type != PERF_SAMPLE ? hash_bytes(record.body, 0)
			   : record.body.size >= 16   ? load_le64(record.body.data) +
							      3 * load_le64(record.body.data + 8)
						    : 0;
	session->digest = hash_u64(session->digest + time) + content;
}

static struct symfold_error *take_record(void *context, struct perf_record record,
					 const struct perf_place *place)
{
	struct session *session = context;
	if (UNLIKELY(record.type != PERF_SAMPLE)) {
		if (record.type == PERF_FINISHED_ROUND)
			return finish_round(session);
		if (record.type >= PERF_HEADER_ATTR)
			return perf_header_apply(&session->header, record);
		TRY(perf_decoder_preview(&session->decoder, record));
	}
	if (UNLIKELY(!session->header.attrs.list.count))
		return error_create(ERROR_DAMAGED, "records come before any event is described");
	uint64_t time = perf_attrs_sort_time(&session->header.attrs, record);
	session->newest_in_round = MAX_OF(session->newest_in_round, time);
	add_to_digest(session, record, time);
	return perf_queue_add(session->queue, record, time, place);
}

static struct symfold_error *take_tracing_data(void *context, struct bytes data)
{
	struct perf_header *header = &((struct session *)context)->header;
	return perf_tracepoints_parse(&header->tracepoints, data, header->trace);
}

static struct symfold_error *scan(struct session *session, struct perf_stream stream)
{
	return perf_scan(stream, session->header.trace, session->jobs,
			 (struct perf_scanner_hooks){take_record, take_tracing_data, session});
}

static struct mapped_stream *map_file(struct session *session, size_t index, int fd)
{
	struct mapped_stream *file = &session->files.items[index];
	mapped_stream_init(file, fd, LAG_BYTES, session->files.count);
	return file;
}

static struct symfold_error *scan_part(struct session *session, struct input *input, size_t index)
{
	SCOPED_VALUE(buffer_deinit) struct buffer part = {0};
	buffer_printf(&part,
		      "%.*s: ", BYTES_FORMAT(text_base_name(bytes_of_string(input_name(input)))));
	struct perf_stream stream = {input, -1, {0, UINT64_MAX}, buffer_string(&part)};
	uint64_t size;
	TRY(input_seekable(input, &stream.fd, &size));
	stream.mapped = map_file(session, index, stream.fd);
	return scan(session, stream);
}

static struct symfold_error *scan_file(struct session *session, const struct reading *reading)
{
	struct perf_stream stream = {.input = reading->inputs[0], .part = ""};
	uint64_t size;
	TRY(input_seekable(stream.input, &stream.fd, &size));
	TRY(perf_header_read_file(&session->header, stream.fd, size, &stream.extent));
	if (session->header.is_directory && reading->input_count == 1)
		trace_report_cut(reading->trace,
				 "this is one file of a `perf record --threads` directory, and the "
				 "samples are in the others; name the directory");
	TRY(vector_resize(&session->files, reading->input_count));
	stream.mapped = map_file(session, 0, stream.fd);
	TRY(scan(session, stream));
	for (size_t i = 1; i < reading->input_count; i++)
		TRY(scan_part(session, reading->inputs[i], i));
	return NULL;
}

static struct symfold_error *decode_records(struct session *session, const struct reading *reading,
					    bool is_pipe)
{
	struct perf_stream pipe = {
		reading->inputs[0], -1, {PERF_PIPE_HEADER_BYTES, UINT64_MAX}, ""};
	TRY(is_pipe ? scan(session, pipe) : scan_file(session, reading));
	if (!session->header.attrs.list.count)
		return error_create(ERROR_TRUNCATED,
				    "the stream ends before it describes an event");
	return release(session, UINT64_MAX);
}

// The mapped files were lent to the sink, so this must come before they go, whatever has failed.
static struct symfold_error *recall_files(struct session *session)
{
	struct event_sink *sink = session->decoder.sink;
	sink->lent = (struct bytes){0};
	TRY(event_sink_settle(sink));
	VECTOR_FOR_EACH(file, &session->files) {
		if (!mapped_stream_is_intact(file))
			return perf_error_file_changed();
	}
	return NULL;
}

static struct symfold_error *check_magic(struct bytes head)
{
	if (bytes_starts_with(head, "2ELIFREP"))
		return error_create(ERROR_UNSUPPORTED,
				    "perf.data from a big-endian machine is not supported; convert "
				    "it with `perf script`");
	if (bytes_starts_with(head, "PERFFILE"))
		return error_create(ERROR_UNSUPPORTED,
				    "version 1 of perf.data is not supported; convert it with "
				    "`perf script`");
	if (!bytes_starts_with(head, "PERFILE2"))
		return error_create(ERROR_UNSUPPORTED,
				    "not perf.data: it lacks the magic PERFILE2");
	if (head.size < PERF_PIPE_HEADER_BYTES)
		return error_create(ERROR_TRUNCATED, "the perf.data header ends early, at byte %zu",
				    head.size);
	return NULL;
}

static bool probe(struct bytes head)
{
	return bytes_starts_with(head, "PERFILE2") || bytes_starts_with(head, "2ELIFREP") ||
	       bytes_starts_with(head, "PERFFILE");
}

static struct symfold_error *read_perf_data(const struct reading *reading)
{
	struct input *input = reading->inputs[0];
	struct bytes head;
	TRY(input_peek(input, PERF_PIPE_HEADER_BYTES, &head));
	TRY(check_magic(head));

	struct trace *trace = reading->trace;
	linux_threads_describe(trace);
	SCOPED_VALUE(session_deinit)
	struct session session = {
		.header = {.trace = trace, .modules.trace = trace},
		.decoder = {trace, &session.header, reading->sink},
		.trusts_rounds = reading->input_count == 1,
		.jobs = reading->jobs,
	};
	TRY(perf_queue_create(&session.header.attrs, &session.queue));
	struct symfold_error *err = decode_records(
		&session, reading, load_le64(head.data + 8) == PERF_PIPE_HEADER_BYTES);
	SCOPED(error_destroy) struct symfold_error *later = recall_files(&session);
	TRY(err ?: TAKE(later));
	trace->digest = session.digest;
	TRY(simpleperf_files_give_methods(&session.header.modules.listed, trace, reading->sink));
	return perf_decoder_finish(&session.decoder);
}

const struct reader perf_data_reader = {
	.name = "perf-data",
	.is_irreplaceable = true,
	.probe = probe,
	.read = read_perf_data,
};
