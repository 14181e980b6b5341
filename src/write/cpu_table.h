// The report of `symfold cpu`.
#ifndef SYMFOLD_WRITE_CPU_TABLE_H
#define SYMFOLD_WRITE_CPU_TABLE_H

#include "analysis/cpu_use.h"
#include "write/report.h"

#define CPU_TABLE_NAMES "slices|summary"
enum cpu_table { CPU_SLICES, CPU_SUMMARY };

void cpu_table_write(const struct cpu_use *use, enum cpu_table csv_table, struct monitor *monitor,
		     struct report *report);

#endif
