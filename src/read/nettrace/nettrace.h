// .NET's EventPipe traces: .nettrace and the older .netperf.
#ifndef SYMFOLD_READ_NETTRACE_NETTRACE_H
#define SYMFOLD_READ_NETTRACE_NETTRACE_H

#include "read/reader.h"

extern const struct reader nettrace_reader;

#endif
