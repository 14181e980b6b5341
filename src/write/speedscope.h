// A view as a speedscope file, with one sampled profile for each thread.
#ifndef SYMFOLD_WRITE_SPEEDSCOPE_H
#define SYMFOLD_WRITE_SPEEDSCOPE_H

#include "base/output.h"
#include "query/view.h"

// Samples are in time order if the profile kept their times. `merged` gives one
// profile of all threads.
MUST_USE struct symfold_error *speedscope_write(const struct view *view, bool merged,
						struct monitor *monitor, struct output *output);

#endif
