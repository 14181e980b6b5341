// The head of a report over events, and the flag for figures that losses affect.
#ifndef SYMFOLD_WRITE_COVERAGE_H
#define SYMFOLD_WRITE_COVERAGE_H

#include "analysis/coverage.h"
#include "write/report.h"

void coverage_write(const struct coverage *coverage, struct report *report);
// If events were lost or unreadable, says so under the figures just written.
void coverage_flag(const struct coverage *coverage, struct report *report);
// The same as the title of a table of counts; else NULL.
const char *coverage_caveat(const struct coverage *coverage);

#endif
