// Every sample of a view, with its time, thread and frames, leaf first.
#ifndef SYMFOLD_WRITE_SAMPLES_H
#define SYMFOLD_WRITE_SAMPLES_H

#include "query/view.h"
#include "write/report.h"

MUST_USE struct symfold_error *samples_write(const struct view *view, enum report_format format,
					     struct output *output);

#endif
