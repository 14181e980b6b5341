// The tables of a function's callers and callees.
#ifndef SYMFOLD_WRITE_CALLERS_H
#define SYMFOLD_WRITE_CALLERS_H

#include "query/callers.h"
#include "write/report.h"

// Writes the first `most_rows` of each list; 0 is all.
MUST_USE struct symfold_error *callers_write(const struct callers *callers, size_t most_rows,
					     enum report_format format, struct output *output);

#endif
