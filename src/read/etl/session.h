// The files of one trace session, or of several that ran together, as a list of their buffers.
// Each buffer holds records of one CPU in time order; the buffers themselves are in any order.
#ifndef SYMFOLD_READ_ETL_SESSION_H
#define SYMFOLD_READ_ETL_SESSION_H

#include "base/input.h"
#include "model/trace.h"
#include "read/etl/log_header.h"
#include "read/etl/spool.h"

struct etl_file {
	const char *name; // to add to messages; empty if it is the only one
	int fd;
	uint64_t size;
	struct etl_log_header header;
};

struct etl_buffer {
	int64_t first_ticks;
	uint64_t offset;		    // of its records
	uint32_t stored_size, records_size; // without the header
	uint32_t file;			    // or NO_ID: the reader wrote it to the spool
	uint16_t cpu;
	bool compressed;
	bool faulty; // it was reported as cut or damaged
};

typedef VECTOR(uint8_t) etl_bytes;

// Set `trace` and `jobs`, and zero the rest.
struct etl_session {
	struct trace *trace;
	unsigned jobs;
	VECTOR(struct etl_file) files;
	VECTOR(struct etl_buffer) buffers;
	struct etl_clock clock; // starts with the earliest file
	int64_t logged_ns;	// until the headers' end time; 0 if they have none
	struct spool spool;
};

void etl_session_deinit(struct etl_session *session);
// Lists the buffers of the inputs, and describes the session in the trace.
MUST_USE struct symfold_error *etl_session_open(struct etl_session *session,
						struct input *const *inputs, size_t count);
// Replaces `out` with the records of a buffer, or with as many as can be unpacked. `packed` is
// scratch space. Safe on any thread, unless the buffer is in the spool and that is growing.
MUST_USE struct symfold_error *etl_session_load(const struct etl_session *session,
						const struct etl_buffer *buffer, etl_bytes *packed,
						etl_bytes *out);
// Warns, unless it already has for this buffer.
void etl_session_report(struct etl_session *session, struct etl_buffer *buffer, const char *fault);

#endif
