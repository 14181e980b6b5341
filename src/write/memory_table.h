// The report of `symfold memory`.
#ifndef SYMFOLD_WRITE_MEMORY_TABLE_H
#define SYMFOLD_WRITE_MEMORY_TABLE_H

#include "analysis/memory_use.h"
#include "write/report.h"

void memory_table_write(const struct memory_use *use, struct monitor *monitor,
			struct report *report);

#endif
