// The report of `symfold delays`. Its rows stream, so the totals come last.
#ifndef SYMFOLD_WRITE_DELAY_TABLE_H
#define SYMFOLD_WRITE_DELAY_TABLE_H

#include "analysis/delays.h"
#include "write/report.h"

#define DELAY_TABLE_NAMES "delays|summary"
enum delay_table { DELAY_ROWS, DELAY_SUMMARY };

// `several` says that the rows may come from more than one trace.
void delay_table_begin(struct report *report, bool several, enum delay_table csv_table);
// For `delays.take`, with the report as its context.
MUST_USE struct symfold_error *delay_table_add(void *report, const struct delay *delay);
void delay_table_end(const struct delays *delays, struct monitor *monitor, struct report *report);

#endif
