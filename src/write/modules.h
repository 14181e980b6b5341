// The table of modules: their weight, and where their names came from or why there are none.
#ifndef SYMFOLD_WRITE_MODULES_H
#define SYMFOLD_WRITE_MODULES_H

#include "query/view.h"
#include "write/report.h"

MUST_USE struct symfold_error *modules_write(const struct view *view, enum report_format format,
					     struct output *output);

#endif
