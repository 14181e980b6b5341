// The table of modules: their weight, and where their names came from or why there are none.
#ifndef SYMFOLD_WRITE_MODULES_H
#define SYMFOLD_WRITE_MODULES_H

#include "query/view.h"
#include "write/report.h"

// Writes the `most_rows` heaviest; 0 is all. Unless it is 0, text gives the places that were tried
// for only a few of them.
MUST_USE struct symfold_error *modules_write(const struct view *view, size_t most_rows,
					     enum report_format format, struct output *output);

#endif
