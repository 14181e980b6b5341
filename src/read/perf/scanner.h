// Gives a stream's records in the order in which they were written, unpacking
// those that `perf record -z` compressed. A cut or damaged stream is reported
// through the trace, and then ends.
#ifndef SYMFOLD_READ_PERF_SCANNER_H
#define SYMFOLD_READ_PERF_SCANNER_H

#include "read/perf/header.h"
#include "read/perf/queue.h"

struct perf_scanner_hooks {
	// `record` is valid during the call.
	struct symfold_error *(*record)(void *context, struct perf_record record,
					const struct perf_place *place);
	// What follows a TRACING_DATA record.
	struct symfold_error *(*tracing_data)(void *context, struct bytes data);
	void *context;
};

struct perf_stream {
	struct input *input;
	int fd; // of a file that holds the same bytes, or -1
	struct perf_extent extent;
	const char *part;	      // for messages, with a final ": "; empty for the main file
	struct mapped_stream *mapped; // of `fd`, or NULL
};

MUST_USE struct symfold_error *perf_scan(struct perf_stream stream, struct trace *trace,
					 unsigned jobs, struct perf_scanner_hooks hooks);

#endif
