// A view as a gzipped pprof profile.
#ifndef SYMFOLD_WRITE_PPROF_H
#define SYMFOLD_WRITE_PPROF_H

#include "base/output.h"
#include "query/view.h"

MUST_USE struct symfold_error *pprof_write(const struct view *view, struct monitor *monitor,
					   struct output *output);

#endif
