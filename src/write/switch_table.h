// The report of `symfold switches`.
#ifndef SYMFOLD_WRITE_SWITCH_TABLE_H
#define SYMFOLD_WRITE_SWITCH_TABLE_H

#include "analysis/thread_times.h"
#include "write/coverage.h"

#define SWITCH_TABLE_NAMES "threads|reasons|summary"
enum switch_table { SWITCH_THREADS, SWITCH_REASONS, SWITCH_SUMMARY };

// `rows` is as for rows_to_show().
MUST_USE struct symfold_error *switch_table_write(const struct thread_times *times, unsigned rows,
						  enum switch_table csv_table,
						  struct monitor *monitor, struct report *report);

#endif
