// pprof profiles. Each sample type is an event.
#ifndef SYMFOLD_READ_PPROF_PPROF_H
#define SYMFOLD_READ_PPROF_PPROF_H

#include "read/reader.h"

extern const struct reader pprof_reader;

#endif
