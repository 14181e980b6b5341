// Tells whether a trace is still the file that was loaded. What is read from it later must not be
// shown beside figures from another file.
#ifndef SYMFOLD_VIEWER_TRACE_STAMP_H
#define SYMFOLD_VIEWER_TRACE_STAMP_H

#include <stdint.h>

// A number that changes when the file is written, replaced or removed. For a directory from
// `perf record --threads`, it covers the files in it.
uint64_t trace_stamp(const char *path);

#endif
