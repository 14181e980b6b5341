// The text that `perf script` and simpleperf's report_sample.py print.
#ifndef SYMFOLD_READ_TEXT_PERF_SCRIPT_H
#define SYMFOLD_READ_TEXT_PERF_SCRIPT_H

#include "read/reader.h"

extern const struct reader perf_script_reader;

#endif
