// The report of `symfold switches`.
#ifndef SYMFOLD_WRITE_SWITCH_TABLE_H
#define SYMFOLD_WRITE_SWITCH_TABLE_H

#include "analysis/thread_times.h"
#include "write/report.h"

// Text lists at most `most_rows` threads, unless that is 0.
MUST_USE struct symfold_error *switch_table_write(const struct thread_times *times,
						  size_t most_rows, struct monitor *monitor,
						  struct report *report);

#endif
