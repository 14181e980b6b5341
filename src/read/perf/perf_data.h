// perf.data, as written by `perf record` and simpleperf: a file, a pipe or a directory.
#ifndef SYMFOLD_READ_PERF_PERF_DATA_H
#define SYMFOLD_READ_PERF_PERF_DATA_H

#include "read/reader.h"

extern const struct reader perf_data_reader;

#endif
