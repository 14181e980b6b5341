#include "read/perf/scanner.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "base/limits.h"
#include "read/perf/unpacker.h"

// Of a mapped file, so much is scanned between two reports of progress.
enum { STRIDE_BYTES = 2 << 20 };
// The "PERF" of another recording's header, where a record's type should be.
enum { PERF_MAGIC_AS_TYPE = 0x46524550 };

struct scanner {
	struct perf_stream stream;
	struct trace *trace;
	struct perf_scanner_hooks hooks;
	unsigned jobs;
	bool stopped;
	struct perf_unpacker *unpacker; // from the first compressed record on
};

static void scanner_deinit(struct scanner *scanner)
{
	perf_unpacker_destroy(scanner->unpacker);
}

static void report_damage(struct scanner *scanner, uint64_t offset, const char *cause)
{
	scanner->stopped = true;
	trace_report_damage(scanner->trace, "%sstopped at byte %" PRIu64 ": %s",
			    scanner->stream.part, offset, cause);
}

// Gives the records that are still being unpacked. Damage among them stops the scanner.
static struct symfold_error *catch_up(struct scanner *scanner)
{
	if (!scanner->unpacker || scanner->stopped)
		return NULL;
	TRY(perf_unpacker_drain(scanner->unpacker));
	struct perf_unpacking_damage damage = perf_unpacker_damage(scanner->unpacker);
	if (damage.cause)
		report_damage(scanner, damage.offset, damage.cause);
	return NULL;
}

static struct symfold_error *stop_at_damage(struct scanner *scanner, const char *cause)
{
	TRY(catch_up(scanner));
	if (!scanner->stopped)
		report_damage(scanner, input_offset(scanner->stream.input), cause);
	return NULL;
}

static struct symfold_error *stop_at_cut(struct scanner *scanner)
{
	TRY(catch_up(scanner));
	if (scanner->stopped)
		return NULL;
	scanner->stopped = true;
	const struct perf_extent *extent = &scanner->stream.extent;
	trace_report_cut(scanner->trace, "%sthe records are cut short at byte %" PRIu64 "%s",
			 scanner->stream.part, input_offset(scanner->stream.input),
			 extent->unfinished ? ": perf was killed or is still running, so it wrote "
					      "no build ids"
			 : extent->end == UINT64_MAX ? ""
						     : ", and the build ids after them are gone");
	return NULL;
}

static struct symfold_error *stop_at_end(struct scanner *scanner)
{
	TRY(catch_up(scanner));
	if (scanner->unpacker && perf_unpacker_has_fragment(scanner->unpacker))
		return stop_at_cut(scanner);
	scanner->stopped = true;
	return NULL;
}

static struct symfold_error *give_unpacked(void *context, struct bytes records)
{
	const struct scanner *scanner = context;
	for (struct perf_record record; perf_record_in(records, &record);) {
		perf_prefetch_after(perf_record_bytes(record));
		TRY(scanner->hooks.record(scanner->hooks.context, record,
					  &(struct perf_place){.fd = -1}));
		records = bytes_skip(records, perf_record_bytes(record).size);
	}
	return NULL;
}

static struct symfold_error *unpack(struct scanner *scanner, struct perf_record record)
{
	struct cursor cursor = cursor_over(record.body);
	uint64_t size = record.type == PERF_COMPRESSED2 ? cursor_le64(&cursor) : record.body.size;
	struct bytes payload = cursor_bytes(&cursor, size);
	if (cursor_failed(&cursor))
		return stop_at_damage(scanner, "a compressed record is longer than it says");
	if (!scanner->unpacker)
		TRY(perf_unpacker_create(scanner->jobs, give_unpacked, scanner,
					 &scanner->unpacker));
	TRY(perf_unpacker_add_payload(scanner->unpacker, payload,
				      input_offset(scanner->stream.input)));
	return perf_unpacker_damage(scanner->unpacker).cause ? catch_up(scanner) : NULL;
}

// Two kinds of record are followed by a payload that their size leaves out.
static struct symfold_error *take_payload(struct scanner *scanner, struct perf_record record)
{
	TRY(catch_up(scanner));
	if (scanner->stopped)
		return NULL;
	struct input *input = scanner->stream.input;
	struct cursor cursor = cursor_over(record.body);
	uint64_t size = record.type == PERF_AUXTRACE ? cursor_le64(&cursor) : cursor_le32(&cursor);
	input_consume(input, PERF_RECORD_HEADER_BYTES + record.body.size);
	uint64_t end = saturating_add(input_offset(input), size);
	if (end > scanner->stream.extent.end)
		return stop_at_damage(scanner, "a payload runs past the end of the records");
	if (record.type == PERF_HEADER_TRACING_DATA && size <= LIMIT_RECORD_BYTES) {
		struct bytes window;
		TRY(input_peek(input, size, &window));
		if (window.size >= size)
			TRY(scanner->hooks.tracing_data(scanner->hooks.context,
							bytes_head(window, size)));
	}
	TRY(input_skip(input, size));
	return input_offset(input) < end ? stop_at_cut(scanner) : NULL;
}

static bool is_plain(struct perf_record record)
{
	uint32_t type = record.type;
	return type < PERF_HEADER_ATTR || perf_holds_tracing_data(record) ||
	       (type != PERF_AUXTRACE && type != PERF_HEADER_TRACING_DATA &&
		type != PERF_COMPRESSED && type != PERF_COMPRESSED2 && type != PERF_MAGIC_AS_TYPE);
}

// Takes the plain records that lie whole in the window, which is at `*place`, and moves that on.
static struct symfold_error *take_plain(struct scanner *scanner, struct bytes window,
					struct perf_place *place)
{
	for (struct perf_record record; perf_record_in(window, &record) && is_plain(record);) {
		struct bytes whole = perf_record_bytes(record);
		perf_prefetch_after(whole);
		TRY(scanner->hooks.record(scanner->hooks.context, record, place));
		place->offset += whole.size;
		window = bytes_of(whole.data + whole.size, window.size - whole.size);
	}
	return NULL;
}

// Takes plain records where they lie in the mapped file. It stops at anything unusual, and leaves
// that to scan_some().
static struct symfold_error *take_mapped(struct scanner *scanner)
{
	const struct perf_stream *stream = &scanner->stream;
	struct bytes records =
		bytes_head(stream->mapped->bytes, MIN_OF(stream->extent.end, SIZE_MAX));
	struct perf_place place = {stream->fd, input_offset(stream->input), stream->mapped};
	while (place.offset < records.size) {
		uint64_t start = place.offset;
		TRY(monitor_progress(scanner->trace->monitor, "reading", start,
				     stream->mapped->bytes.size));
		TRY(take_plain(scanner, bytes_head(bytes_skip(records, start), STRIDE_BYTES),
			       &place));
		if (place.offset == start)
			break;
		mapped_stream_look_ahead(stream->mapped, place.offset);
	}
	return input_skip(stream->input, place.offset - input_offset(stream->input));
}

static struct symfold_error *scan_some(struct scanner *scanner)
{
	struct input *input = scanner->stream.input;
	const struct perf_extent *extent = &scanner->stream.extent;
	uint64_t left = extent->end - input_offset(input);
	struct bytes window;
	TRY(input_peek(input, PERF_RECORD_HEADER_BYTES, &window));
	if (!left || (!window.size && extent->end == UINT64_MAX && !extent->unfinished))
		return stop_at_end(scanner);
	if (window.size < PERF_RECORD_HEADER_BYTES)
		return stop_at_cut(scanner);
	if (load_le32(window.data) == PERF_MAGIC_AS_TYPE)
		return stop_at_damage(scanner, "another recording starts there; "
					       "if files were joined, name each of them instead");
	size_t size = perf_record_size(window.data);
	if (size < PERF_RECORD_HEADER_BYTES || size > left)
		return stop_at_damage(scanner, "a record has an impossible size");
	// Compressed records are read once and whole, so they would gain nothing by a mapping.
	if (scanner->stream.mapped && !scanner->unpacker) {
		uint64_t before = input_offset(input);
		TRY(take_mapped(scanner));
		if (input_offset(input) > before)
			return NULL;
	}
	TRY(input_peek(input, size, &window));
	struct perf_record record;
	if (!perf_record_in(window, &record))
		return stop_at_cut(scanner);
	if (is_plain(record) && scanner->unpacker) {
		TRY(perf_unpacker_add_plain(scanner->unpacker, record));
	} else if (is_plain(record)) {
		struct perf_place place = {scanner->stream.fd, input_offset(input)};
		TRY(take_plain(scanner, bytes_head(window, MIN_OF(left, window.size)), &place));
		size = place.offset - input_offset(input);
	} else if (record.type == PERF_COMPRESSED || record.type == PERF_COMPRESSED2) {
		TRY(unpack(scanner, record));
	} else {
		return take_payload(scanner, record);
	}
	input_consume(input, size);
	return NULL;
}

struct symfold_error *perf_scan(struct perf_stream stream, struct trace *trace, unsigned jobs,
				struct perf_scanner_hooks hooks)
{
	SCOPED_VALUE(scanner_deinit) struct scanner scanner = {stream, trace, hooks, jobs};
	TRY(input_skip(stream.input, stream.extent.start));
	if (input_offset(stream.input) < stream.extent.start)
		return stop_at_cut(&scanner);
	while (!scanner.stopped)
		TRY(scan_some(&scanner));
	return NULL;
}
