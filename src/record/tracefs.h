// The kernel's descriptions of its tracepoints, which a reader needs to find their fields.
#ifndef SYMFOLD_RECORD_TRACEFS_H
#define SYMFOLD_RECORD_TRACEFS_H

#include "base/buffer.h"

// Gives the number of the tracepoint `SYSTEM:NAME`, or says why it cannot be had.
MUST_USE struct symfold_error *tracefs_find(struct bytes name, uint64_t *id_out);
// Appends perf.data's "tracing data" for tracepoints that tracefs_find() has found.
MUST_USE struct symfold_error *tracefs_describe(const char *const *names, size_t count,
						struct buffer *out);

#endif
