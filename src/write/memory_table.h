// The report of `symfold memory`.
#ifndef SYMFOLD_WRITE_MEMORY_TABLE_H
#define SYMFOLD_WRITE_MEMORY_TABLE_H

#include "analysis/memory_use.h"
#include "write/report.h"

#define MEMORY_TABLE_NAMES "intervals|processes|ranges|summary"
enum memory_table { MEMORY_INTERVALS, MEMORY_PROCESSES, MEMORY_RANGES, MEMORY_SUMMARY };

void memory_table_write(const struct memory_use *use, enum memory_table csv_table,
			struct monitor *monitor, struct report *report);

#endif
