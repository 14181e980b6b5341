// The numbers of perf.data, from Linux's perf_event.h and perf's file format
// document. They are spelt out because files may be newer than this machine's headers.
#ifndef SYMFOLD_READ_PERF_FORMAT_H
#define SYMFOLD_READ_PERF_FORMAT_H

#include "base/bytes.h"
#include "base/prefetch.h"

enum perf_record_type {
	PERF_MMAP = 1,
	PERF_LOST = 2,
	PERF_COMM = 3,
	PERF_EXIT = 4,
	PERF_THROTTLE = 5,
	PERF_UNTHROTTLE = 6,
	PERF_FORK = 7,
	PERF_READ = 8,
	PERF_SAMPLE = 9,
	PERF_MMAP2 = 10,
	PERF_AUX = 11,
	PERF_ITRACE_START = 12,
	PERF_LOST_SAMPLES = 13,
	PERF_SWITCH = 14,
	PERF_SWITCH_CPU_WIDE = 15,
	PERF_NAMESPACES = 16,
	PERF_KSYMBOL = 17,
	PERF_BPF_EVENT = 18,
	PERF_CGROUP = 19,
	PERF_TEXT_POKE = 20,
	PERF_AUX_OUTPUT_HW_ID = 21,
	PERF_CALLCHAIN_DEFERRED = 22,
	// From here on, records are the recorder's own, and have no time.
	PERF_HEADER_ATTR = 64,
	PERF_HEADER_TRACING_DATA = 66,
	PERF_HEADER_BUILD_ID = 67,
	PERF_FINISHED_ROUND = 68,
	PERF_AUXTRACE = 71,
	PERF_THREAD_MAP = 73,
	PERF_EVENT_UPDATE = 78,
	PERF_TIME_CONV = 79,
	PERF_HEADER_FEATURE = 80,
	PERF_COMPRESSED = 81,
	PERF_COMPRESSED2 = 83,
	// simpleperf cuts a record of over 64 KiB into pieces.
	SIMPLEPERF_PIECE = 32772,
	SIMPLEPERF_PIECES_END = 32773,
	SIMPLEPERF_EVENT_IDS = 32774,
	SIMPLEPERF_TRACING_DATA = 32777,
};

enum perf_misc {
	PERF_MODE_MASK = 7,
	PERF_MODE_UNKNOWN = 0,
	PERF_MODE_KERNEL = 1,
	PERF_MODE_USER = 2,
	PERF_MISC_MAPS_TIMED_OUT = 1 << 12,
	PERF_MISC_MMAP_DATA = 1 << 13,
	PERF_MISC_COMM_EXEC = 1 << 13,
	PERF_MISC_FORK_SYNTHESIZED = 1 << 13,
	PERF_MISC_SWITCH_OUT = 1 << 13,
	PERF_MISC_SWITCH_PREEMPTED = 1 << 14,
	PERF_MISC_MMAP_BUILD_ID = 1 << 14,
	PERF_MISC_BUILD_ID_SIZE = 1 << 15,
	PERF_MISC_LOST_TO_FILTER = 1 << 15,
};

enum perf_sample_field {
	PERF_HAS_IP = 1 << 0,
	PERF_HAS_TID = 1 << 1,
	PERF_HAS_TIME = 1 << 2,
	PERF_HAS_ADDR = 1 << 3,
	PERF_HAS_READ = 1 << 4,
	PERF_HAS_CALLCHAIN = 1 << 5,
	PERF_HAS_ID = 1 << 6,
	PERF_HAS_CPU = 1 << 7,
	PERF_HAS_PERIOD = 1 << 8,
	PERF_HAS_STREAM_ID = 1 << 9,
	PERF_HAS_RAW = 1 << 10,
	PERF_HAS_BRANCH_STACK = 1 << 11,
	PERF_HAS_REGS_USER = 1 << 12,
	PERF_HAS_STACK_USER = 1 << 13,
	PERF_HAS_IDENTIFIER = 1 << 16,
};

enum perf_read_format {
	PERF_READ_TIME_ENABLED = 1 << 0,
	PERF_READ_TIME_RUNNING = 1 << 1,
	PERF_READ_ID = 1 << 2,
	PERF_READ_GROUP = 1 << 3,
	PERF_READ_LOST = 1 << 4,
};

enum perf_branch_type {
	PERF_BRANCH_CALL_STACK = 1 << 11,
	PERF_BRANCH_HW_INDEX = 1 << 17,
	PERF_BRANCH_COUNTERS = 1 << 19,
};

// Markers within a call chain.
#define PERF_CONTEXT_KERNEL ((uint64_t)-128)
#define PERF_CONTEXT_USER ((uint64_t)-512)
#define PERF_CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define PERF_CONTEXT_LOWEST ((uint64_t)-4095)

// `perf record --off-cpu` appends totals under this event, and dates them from this time on so
// that they sort last (util/bpf_off_cpu.c).
#define PERF_OFF_CPU_EVENT "offcpu-time"
#define PERF_OFF_CPU_TOTALS_TIME (UINT64_MAX << 32)

enum { PERF_RECORD_HEADER_BYTES = 8, PERF_BRANCH_BYTES = 24, PERF_BUILD_ID_BYTES = 20 };

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct bytes body;
};

// These two need a whole header at `start`, and the second also a whole record.
static inline size_t perf_record_size(const uint8_t *start)
{
	return load_le16(start + 6);
}

static inline struct perf_record perf_record_at(const uint8_t *start)
{
	return (struct perf_record){load_le32(start), load_le16(start + 4),
				    bytes_of(start + PERF_RECORD_HEADER_BYTES,
					     perf_record_size(start) - PERF_RECORD_HEADER_BYTES)};
}

// False unless `bytes` start with a whole record. The size is read only once, since the bytes
// may be those of a mapped file that another program changes.
static inline bool perf_record_in(struct bytes bytes, struct perf_record *out)
{
	if (bytes.size < PERF_RECORD_HEADER_BYTES)
		return false;
	uint64_t header = load_le64(bytes.data);
	size_t size = header >> 48;
	*out = (struct perf_record){
		(uint32_t)header, (uint16_t)(header >> 32),
		bytes_of(bytes.data + PERF_RECORD_HEADER_BYTES, size - PERF_RECORD_HEADER_BYTES)};
	return size >= PERF_RECORD_HEADER_BYTES && size <= bytes.size;
}

// The record with its header.
static inline struct bytes perf_record_bytes(struct perf_record record)
{
	return bytes_of(record.body.data - PERF_RECORD_HEADER_BYTES,
			record.body.size + PERF_RECORD_HEADER_BYTES);
}

// Each record's size leads to the next, so a walk over a mapped file would wait for main memory at
// every step. This asks for what comes some records later. Large records are samples with saved
// stacks, which are mostly of one size, and only their ends are read.
static inline void perf_prefetch_after(struct bytes record)
{
	enum { SMALL_BYTES = 2048, RECORDS_AHEAD = 4, TAIL_BYTES = 16, HEAD_BYTES = 320 };
	// To ask twice for a line costs less than a loop whose length cannot be predicted.
	enum { USUAL_BYTES = 512 };
	if (record.size <= USUAL_BYTES)
		prefetch_to_read(record.data, SMALL_BYTES, USUAL_BYTES);
	else if (record.size < SMALL_BYTES)
		prefetch_to_read(record.data, SMALL_BYTES, record.size);
	else
		prefetch_to_read(record.data, RECORDS_AHEAD * record.size - TAIL_BYTES, HEAD_BYTES);
}

// perf puts the tracing data after its record, but simpleperf once put it inside.
static inline bool perf_holds_tracing_data(struct perf_record record)
{
	return record.body.size > 8 &&
	       (record.type == PERF_HEADER_TRACING_DATA || record.type == SIMPLEPERF_TRACING_DATA);
}

// Text in a fixed or padded field, which need not end in a NUL.
static inline struct bytes perf_text(struct bytes field)
{
	return bytes_head(field, bytes_find(field, 0));
}

#endif
