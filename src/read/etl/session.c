#include "read/etl/session.h"

#include <inttypes.h>

#include "base/decompress.h"
#include "base/file.h"
#include "base/limits.h"
#include "read/etl/record.h"
#include "read/etl/xpress.h"
#include "read/reader.h"

enum { FLAG_WIDE_CPU = 0x20, FLAG_COMPRESSED = 0x40, MOST_BUFFER_TYPE = 7 };
enum { ALGORITHM_LZNT1 = 2, ALGORITHM_HUFFMAN = 4 };
// A header, and enough of the body to give its first record's time.
enum { BUFFER_START_BYTES = ETL_BUFFER_HEADER_BYTES + 120 };
enum { HEAD_BYTES = ETL_BUFFER_HEADER_BYTES + UINT16_MAX, SEARCH_BYTES = 16 << 10 };

void etl_session_deinit(struct etl_session *session)
{
	vector_deinit(&session->files);
	vector_deinit(&session->buffers);
	spool_deinit(&session->spool);
}

static const char *of_file(const struct etl_file *file)
{
	return *file->name ? " of " : "";
}

void etl_session_report(struct etl_session *session, struct etl_buffer *buffer, const char *fault)
{
	if (buffer->faulty || buffer->file == NO_ID)
		return;
	buffer->faulty = true;
	const struct etl_file *file = &session->files.items[buffer->file];
	trace_report_damage(
		session->trace,
		"the buffer at byte %" PRIu64 "%s%s is damaged (%s); the rest of it is skipped",
		buffer->offset - ETL_BUFFER_HEADER_BYTES, of_file(file), file->name, fault);
}

// False if `start` cannot be a buffer of this file.
static bool parse_buffer(const struct etl_file *file, struct bytes start, struct etl_buffer *out)
{
	if (start.size < ETL_BUFFER_HEADER_BYTES)
		return false;
	uint32_t stored = load_le32(start.data), used = load_le32(start.data + 0x30);
	uint16_t flags = load_le16(start.data + 0x34);
	bool compressed = flags & FLAG_COMPRESSED;
	uint32_t most = file->header.buffer_size;
	if (most < ETL_BUFFER_HEADER_BYTES || most > LIMIT_ETL_BUFFER_BYTES)
		most = LIMIT_ETL_BUFFER_BYTES;
	// Compression can add a bit to each byte.
	if (stored < ETL_BUFFER_HEADER_BYTES || stored > most + (compressed ? most / 8 + 8 : 0) ||
	    used < ETL_BUFFER_HEADER_BYTES || used > (compressed ? most : stored) ||
	    load_le16(start.data + 0x36) > MOST_BUFFER_TYPE)
		return false;
	*out = (struct etl_buffer){
		.first_ticks = file->header.clock.origin_ticks,
		.stored_size = stored - ETL_BUFFER_HEADER_BYTES,
		.records_size = used - ETL_BUFFER_HEADER_BYTES,
		.cpu = flags & FLAG_WIDE_CPU ? load_le16(start.data + 0x28) : start.data[0x28],
		.compressed = compressed,
	};
	return true;
}

// False if the body does not start with a record.
static bool find_first_ticks(struct bytes start, struct etl_buffer *buffer)
{
	struct bytes body = bytes_skip(start, ETL_BUFFER_HEADER_BYTES);
	uint8_t unpacked[ETL_RECORD_TIME_BYTES];
	if (buffer->compressed)
		body = bytes_of(unpacked, xpress_unpack(body, unpacked, sizeof(unpacked)));
	return etl_record_ticks(bytes_head(body, buffer->records_size), &buffer->first_ticks);
}

// Moves `*offset` on to the next thing that looks like a buffer, or to the end.
static struct symfold_error *search_buffer(struct etl_session *session, const struct etl_file *file,
					   uint64_t *offset)
{
	uint8_t window[SEARCH_BYTES + BUFFER_START_BYTES];
	for (; *offset < file->size; *offset += SEARCH_BYTES) {
		size_t size;
		TRY(monitor_check(session->trace->monitor));
		TRY(file_read_at(file->fd, *offset, window, sizeof(window), &size));
		for (size_t i = 0; i < MIN_OF(size, SEARCH_BYTES); i++) {
			struct bytes start = bytes_of(window + i, size - i);
			struct etl_buffer buffer;
			if (parse_buffer(file, start, &buffer) &&
			    find_first_ticks(start, &buffer)) {
				*offset += i;
				return NULL;
			}
		}
	}
	*offset = file->size;
	return NULL;
}

static bool is_blank(struct bytes data)
{
	for (size_t i = 0; i < data.size; i++) {
		if (data.data[i])
			return false;
	}
	return true;
}

// Where a walk along the buffers of one file has got to.
struct walk {
	uint32_t file;
	uint64_t offset;
	// A buffer's size may be what is wrong, so a search starts inside the last one.
	uint64_t search_from;
	uint64_t buffer_count;
	bool faulty;
};

static struct symfold_error *skip_damage(struct etl_session *session, struct walk *walk,
					 struct bytes start)
{
	const struct etl_file *file = &session->files.items[walk->file];
	uint64_t next = walk->search_from;
	TRY(search_buffer(session, file, &next));
	// A log of fixed size ends in space that was never written.
	bool unused = next == file->size && is_blank(start);
	if (!unused && next == file->size && start.size < ETL_BUFFER_HEADER_BYTES)
		trace_report_cut(session->trace, "the buffer at byte %" PRIu64 "%s%s is cut short",
				 walk->offset, of_file(file), file->name);
	else if (!unused)
		trace_report_damage(
			session->trace,
			"the buffer at byte %" PRIu64
			"%s%s is damaged (a bad header); reading resumes at byte %" PRIu64,
			walk->offset, of_file(file), file->name, next);
	walk->faulty |= !unused;
	walk->offset = next;
	walk->search_from = next + 1;
	return NULL;
}

static struct symfold_error *list_next_buffer(struct etl_session *session, struct walk *walk)
{
	const struct etl_file *file = &session->files.items[walk->file];
	uint8_t bytes[BUFFER_START_BYTES];
	size_t size;
	TRY(file_read_at(file->fd, walk->offset, bytes,
			 MIN_OF(sizeof(bytes), file->size - walk->offset), &size));
	struct bytes start = bytes_of(bytes, size);
	// Another log may be of another boot, in which the same ids and times mean other things.
	if (walk->offset && walk->buffer_count >= file->header.buffer_count &&
	    etl_log_header_probe(start)) {
		reader_report_stray_bytes(session->trace, *file->name ? file->name : "the trace",
					  file->size - walk->offset);
		walk->offset = file->size;
		return NULL;
	}
	struct etl_buffer buffer;
	if (!parse_buffer(file, start, &buffer))
		return skip_damage(session, walk, start);

	buffer.file = walk->file;
	buffer.offset = walk->offset + ETL_BUFFER_HEADER_BYTES;
	if (buffer.stored_size > file->size - buffer.offset) {
		trace_report_cut(session->trace, "the buffer at byte %" PRIu64 "%s%s is cut short",
				 walk->offset, of_file(file), file->name);
		buffer.stored_size = (uint32_t)(file->size - buffer.offset);
		buffer.faulty = walk->faulty = true;
	}
	walk->buffer_count++;
	walk->search_from = buffer.offset;
	walk->offset = buffer.offset + buffer.stored_size;
	if (!buffer.records_size)
		return NULL;
	if (find_first_ticks(start, &buffer))
		return vector_push(&session->buffers, buffer);
	etl_session_report(session, &buffer, "it does not start with an event");
	return NULL;
}

static struct symfold_error *list_buffers(struct etl_session *session, uint32_t index)
{
	const struct etl_file *file = &session->files.items[index];
	struct walk walk = {.file = index, .search_from = 1};
	while (walk.offset < file->size)
		TRY(list_next_buffer(session, &walk));
	if (!walk.faulty && !file->header.circular && walk.buffer_count < file->header.buffer_count)
		trace_report_cut(session->trace,
				 "%s ends early, after %" PRIu64 " of its %" PRIu32 " buffers",
				 *file->name ? file->name : "it", walk.buffer_count,
				 file->header.buffer_count);
	return NULL;
}

// The first buffer of a compressed file names the algorithm.
static struct symfold_error *check_algorithm(const struct etl_file *file, struct bytes head)
{
	uint32_t algorithm = load_le32(head.data + 0x2c);
	uint8_t bytes[BUFFER_START_BYTES];
	struct bytes second = bytes_of(bytes, 0);
	struct etl_buffer buffer;
	TRY(file_read_at(file->fd, load_le32(head.data), bytes, sizeof(bytes), &second.size));
	if ((algorithm != ALGORITHM_LZNT1 && algorithm != ALGORITHM_HUFFMAN) ||
	    !parse_buffer(file, second, &buffer) || !buffer.compressed ||
	    find_first_ticks(second, &buffer))
		return NULL;
	return error_create(
		ERROR_UNSUPPORTED,
		"its buffers are compressed with %s, which is not supported; rewrite it on Windows with `xperf -merge IN.etl OUT.etl`",
		algorithm == ALGORITHM_LZNT1 ? "LZNT1" : "XPRESS-Huffman");
}

static struct symfold_error *add_file(struct etl_session *session, struct input *input,
				      const char *name)
{
	struct etl_file file = {.name = name};
	struct bytes head;
	TRY(input_seekable(input, &file.fd, &file.size));
	TRY(input_peek(input, HEAD_BYTES, &head));
	TRY(etl_log_header_parse(head, &file.header));
	TRY(check_algorithm(&file, head));
	if (session->files.count && file.header.clock.ticks_per_second !=
					    session->files.items[0].header.clock.ticks_per_second)
		return error_create(ERROR_UNSUPPORTED,
				    "its clock differs from that of %s; read it on its own",
				    session->files.items[0].name);
	TRY(vector_push(&session->files, file));
	return list_buffers(session, (uint32_t)session->files.count - 1);
}

static struct symfold_error *describe(struct etl_session *session)
{
	struct trace *trace = session->trace;
	const struct etl_log_header *first = &session->files.items[0].header;
	int64_t end_ns = 0;
	VECTOR_FOR_EACH(file, &session->files) {
		if (file->header.clock.origin_ticks < first->clock.origin_ticks)
			first = &file->header;
		end_ns = MAX_OF(end_ns, filetime_to_unix_ns(file->header.end_time));
		trace->events_lost += file->header.events_lost;
		trace->buffers_lost += file->header.buffers_lost;
	}
	session->clock = first->clock;
	trace->cpu_count = MIN_OF(first->cpu_count, LIMIT_CPU_COUNT);
	trace->start_unix_ns = filetime_to_unix_ns(first->start_time);
	if (trace->start_unix_ns && end_ns > trace->start_unix_ns)
		trace->duration_ns = session->logged_ns = end_ns - trace->start_unix_ns;
	etl_warn_of_lost_buffers(trace);
	SCOPED_VALUE(buffer_deinit) struct buffer release = {0};
	buffer_printf(&release, "Windows %" PRIu32 ".%" PRIu32 ".%" PRIu32 ", %" PRIu32 "-bit",
		      first->os_major, first->os_minor, first->os_build, 8 * first->pointer_size);
	TRY(buffer_check(&release));
	return trace_keep_text(trace, buffer_bytes(&release), &trace->os_release);
}

static struct symfold_error *check_expansion(const struct etl_session *session)
{
	uint64_t packed = 0, unpacked = 0;
	VECTOR_FOR_EACH(file, &session->files)
		packed += file->size;
	VECTOR_FOR_EACH(buffer, &session->buffers)
		unpacked += buffer->records_size;
	return decompress_check_expansion(packed, unpacked);
}

struct symfold_error *etl_session_open(struct etl_session *session, struct input *const *inputs,
				       size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *name = count > 1 ? input_name(inputs[i]) : "";
		SCOPED(error_destroy)
		struct symfold_error *err = add_file(session, inputs[i], name);
		if (!err)
			continue;
		if (error_is_fatal(err) || error_is(err, ERROR_SYSTEM) ||
		    (i + 1 == count && !session->files.count))
			return TAKE(err);
		trace_report_damage(session->trace, "%s is left out: %s", name, error_message(err));
	}
	TRY(check_expansion(session));
	return describe(session);
}

struct symfold_error *etl_session_load(const struct etl_session *session,
				       const struct etl_buffer *buffer, etl_bytes *packed,
				       etl_bytes *out)
{
	out->count = 0;
	TRY(vector_reserve(out, buffer->records_size));
	if (buffer->file == NO_ID) {
		out->count = buffer->records_size;
		return spool_read(&session->spool, buffer->offset, out->items, out->count);
	}
	int fd = session->files.items[buffer->file].fd;
	if (!buffer->compressed)
		return file_read_at(fd, buffer->offset, out->items, buffer->records_size,
				    &out->count);

	size_t size;
	TRY(vector_reserve(packed, buffer->stored_size));
	TRY(file_read_at(fd, buffer->offset, packed->items, buffer->stored_size, &size));
	out->count = xpress_unpack(bytes_of(packed->items, size), out->items, buffer->records_size);
	return NULL;
}
