// The framing of NetPerf (version 3) and NetTrace (4 to 6) streams: a header,
// then blocks. Specified in microsoft/perfview, src/TraceEvent/EventPipe.
#ifndef SYMFOLD_READ_NETTRACE_CONTAINER_H
#define SYMFOLD_READ_NETTRACE_CONTAINER_H

#include "base/cursor.h"
#include "base/input.h"
#include "model/trace.h"

// Up to BLOCK_REMOVE_THREADS these are version 6's own numbers.
enum nettrace_block_kind {
	BLOCK_END,
	BLOCK_TRACE,
	BLOCK_EVENTS,
	BLOCK_METADATA,
	BLOCK_SEQUENCE_POINT,
	BLOCK_STACKS,
	BLOCK_THREADS,
	BLOCK_REMOVE_THREADS,
	BLOCK_OTHER,
	BLOCK_DAMAGE, // bytes were skipped, and that has been reported
	BLOCK_CUT,    // the stream stops without its end marker
};

struct nettrace_block {
	enum nettrace_block_kind kind;
	struct bytes content; // valid until the next block
	uint64_t offset;      // in the stream
	bool partial;	      // the stream stops inside it
};

struct nettrace_container {
	struct input *input;
	struct trace *trace;
	unsigned version, pointer_size;
	uint32_t pid; // NO_ID if there are many
	uint64_t start_ticks, ticks_per_second;
};

bool nettrace_probe(struct bytes head);
// Reads the header, and sets the trace's start time and CPU count.
MUST_USE struct symfold_error *nettrace_container_open(struct input *input, struct trace *trace,
						       struct nettrace_container *out);
// BLOCK_END or BLOCK_CUT is the last.
MUST_USE struct symfold_error *nettrace_container_next(struct nettrace_container *container,
						       struct nettrace_block *out);
// Gives 0 and false for a date that does not exist.
bool nettrace_read_system_time(struct cursor *cursor, int64_t *unix_ns_out);

static inline int64_t nettrace_ticks_to_ns(const struct nettrace_container *container,
					   uint64_t ticks)
{
	const uint64_t ns_per_second = 1000000000, most_ns = INT64_MAX / 2;
	if (container->ticks_per_second == ns_per_second)
		return (int64_t)MIN_OF(ticks, most_ns);
	unsigned __int128 ns =
		(unsigned __int128)ticks * ns_per_second / container->ticks_per_second;
	return (int64_t)MIN_OF(ns, most_ns);
}

// From the trace's start, and never before it.
static inline int64_t nettrace_time_ns(const struct nettrace_container *container, uint64_t ticks)
{
	return nettrace_ticks_to_ns(container, ticks - MIN_OF(ticks, container->start_ticks));
}

// Version 6's string: a varint length and UTF-8.
static inline struct bytes nettrace_read_string(struct cursor *cursor)
{
	return cursor_bytes(cursor, cursor_uleb128(cursor));
}

#endif
