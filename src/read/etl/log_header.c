#include "read/etl/log_header.h"

#include <inttypes.h>

#include "read/etl/record.h"

enum { CLOCK_FILETIME = 2, CLOCK_CYCLES = 3 };
enum { MODE_CIRCULAR = 0x2, TIME_ZONE_BYTES = 172, HEADER_BUFFER_TYPE = 4 };

#define NS_PER_SECOND UINT64_C(1000000000)
#define FILETIME_PER_SECOND UINT64_C(10000000)
#define FILETIME_OF_UNIX_EPOCH INT64_C(116444736000000000)
// Keeps the arithmetic of etl_clock_ns() within 64 bits.
#define FASTEST_CLOCK (UINT64_MAX / NS_PER_SECOND)
#define MOST_SECONDS (UINT64_C(1) << 30)

// There is no magic number: a header buffer must start with the log header.
bool etl_log_header_probe(struct bytes head)
{
	if (head.size < ETL_BUFFER_HEADER_BYTES + 8)
		return false;
	const uint8_t *record = head.data + ETL_BUFFER_HEADER_BYTES;
	return load_le16(head.data + 0x36) == HEADER_BUFFER_TYPE &&
	       (record[2] == 1 || record[2] == 2) && record[3] == 0xc0 && !load_le16(record + 6);
}

struct symfold_error *etl_log_header_parse(struct bytes head, struct etl_log_header *out)
{
	struct etl_record record = {0};
	if (!etl_log_header_probe(head))
		return error_create(ERROR_DAMAGED, "it does not start with an ETL log header");
	if (!etl_record_parse(bytes_skip(head, ETL_BUFFER_HEADER_BYTES), &record))
		return error_create(ERROR_TRUNCATED, "the ETL log header ends early");

	struct cursor cursor = cursor_over(record.payload);
	struct etl_log_header header = {.clock.origin_ticks = record.ticks};
	header.buffer_size = cursor_le32(&cursor);
	header.os_major = cursor_u8(&cursor);
	header.os_minor = cursor_u8(&cursor);
	cursor_seek(&cursor, 0x08);
	header.os_build = cursor_le32(&cursor);
	header.cpu_count = cursor_le32(&cursor);
	header.end_time = (int64_t)cursor_le64(&cursor);
	cursor_seek(&cursor, 0x20);
	header.circular = cursor_le32(&cursor) & MODE_CIRCULAR;
	header.buffer_count = cursor_le32(&cursor);
	cursor_seek(&cursor, 0x2c);
	header.pointer_size = cursor_le32(&cursor) == 4 ? 4 : 8;
	header.events_lost = cursor_le32(&cursor);
	uint64_t cpu_mhz = cursor_le32(&cursor);
	cursor_skip(&cursor, 2 * record.pointer_size + TIME_ZONE_BYTES);
	cursor_align(&cursor, 8);
	header.boot_time = (int64_t)cursor_le64(&cursor);
	uint64_t frequency = cursor_le64(&cursor);
	header.start_time = (int64_t)cursor_le64(&cursor);
	uint32_t clock = cursor_le32(&cursor);
	header.buffers_lost = cursor_le32(&cursor);
	if (cursor_failed(&cursor))
		return cursor_error(&cursor, "the ETL log header");

	if (clock == CLOCK_FILETIME)
		frequency = FILETIME_PER_SECOND;
	else if (clock == CLOCK_CYCLES)
		frequency = cpu_mhz * 1000000;
	if (!frequency || frequency > FASTEST_CLOCK)
		return error_create(ERROR_DAMAGED,
				    "the ETL log header gives a clock of %" PRIu64 " Hz",
				    frequency);
	header.clock.ticks_per_second = frequency;
	*out = header;
	return NULL;
}

int64_t etl_clock_ns(const struct etl_clock *clock, int64_t ticks)
{
	if (ticks <= clock->origin_ticks)
		return 0;
	uint64_t elapsed = (uint64_t)ticks - (uint64_t)clock->origin_ticks;
	// The usual clock needs no division.
	if (clock->ticks_per_second == FILETIME_PER_SECOND)
		return (int64_t)MIN_OF(elapsed, MOST_SECONDS * FILETIME_PER_SECOND) * 100;
	uint64_t seconds = elapsed / clock->ticks_per_second;
	uint64_t rest = elapsed % clock->ticks_per_second;
	if (seconds >= MOST_SECONDS)
		return (int64_t)(MOST_SECONDS * NS_PER_SECOND);
	return (int64_t)(seconds * NS_PER_SECOND + rest * NS_PER_SECOND / clock->ticks_per_second);
}

int64_t filetime_to_unix_ns(int64_t filetime)
{
	bool fits = filetime > FILETIME_OF_UNIX_EPOCH &&
		    filetime - FILETIME_OF_UNIX_EPOCH < INT64_MAX / 200;
	return fits ? (filetime - FILETIME_OF_UNIX_EPOCH) * 100 : 0;
}

void etl_warn_of_lost_buffers(const struct trace *trace)
{
	if (trace->buffers_lost)
		monitor_warn(
			trace->monitor,
			"%s: the recorder lost %" PRIu64
			" whole buffers of events; record with larger buffers or to a faster disk",
			trace->name, trace->buffers_lost);
}
