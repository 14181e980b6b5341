// Event Tracing for Windows: the log files of xperf, WPR, PerfView and Visual Studio.
#ifndef SYMFOLD_READ_ETL_ETL_H
#define SYMFOLD_READ_ETL_ETL_H

#include "read/reader.h"

extern const struct reader etl_reader;

#endif
