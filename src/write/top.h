// The table of the hottest functions, modules, lines, threads, processes or labels.
#ifndef SYMFOLD_WRITE_TOP_H
#define SYMFOLD_WRITE_TOP_H

#include "query/totals.h"
#include "write/report.h"

// The heading of the column of names.
const char *top_heading(const struct totals *totals);
// A function, a path with its line, or other text.
struct value top_row_name(const struct totals *totals, const struct total *row);
// Writes the first `most_rows` rows; 0 is all. They have "when" columns if the view has times.
MUST_USE struct symfold_error *top_write(const struct totals *totals, size_t most_rows,
					 enum report_format format, struct monitor *monitor,
					 struct output *output);

#endif
