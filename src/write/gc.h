// The report of `gc`.
#ifndef SYMFOLD_WRITE_GC_H
#define SYMFOLD_WRITE_GC_H

#include "analysis/gc.h"
#include "write/coverage.h"

#define GC_TABLE_NAMES "summary|generations|reasons|triggers|pauses|heaps|types"
enum gc_table {
	GC_SUMMARY,
	GC_GENERATIONS,
	GC_REASONS,
	GC_TRIGGERS,
	GC_PAUSES,
	GC_HEAPS,
	GC_TYPES,
};

struct gc_report_options {
	unsigned rows; // of pauses and of types; as for rows_to_show()
	enum gc_table csv_table;
};

void gc_write(const struct gc_analysis *gc, const struct gc_report_options *options,
	      struct monitor *monitor, struct report *report);

#endif
