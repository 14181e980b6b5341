// The report of `symfold delays`. Its rows stream, so the totals come last.
#ifndef SYMFOLD_WRITE_DELAY_TABLE_H
#define SYMFOLD_WRITE_DELAY_TABLE_H

#include "analysis/delays.h"
#include "write/report.h"

// `several` says that the rows may come from more than one trace.
void delay_table_begin(struct report *report, bool several);
// For `delays.take`, with the report as its context.
MUST_USE struct symfold_error *delay_table_add(void *report, const struct delay *delay);
void delay_table_end(const struct delays *delays, struct monitor *monitor, struct report *report);

#endif
