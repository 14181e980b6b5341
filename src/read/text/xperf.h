// The text that `xperf -i X.etl -a dumper` writes.
#ifndef SYMFOLD_READ_TEXT_XPERF_H
#define SYMFOLD_READ_TEXT_XPERF_H

#include "read/reader.h"

extern const struct reader xperf_reader;

#endif
