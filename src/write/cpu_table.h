// The report of `symfold cpu`.
#ifndef SYMFOLD_WRITE_CPU_TABLE_H
#define SYMFOLD_WRITE_CPU_TABLE_H

#include "analysis/cpu_use.h"
#include "write/report.h"

void cpu_table_write(const struct cpu_use *use, struct monitor *monitor, struct report *report);

#endif
