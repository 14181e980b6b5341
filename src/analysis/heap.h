// `--event heap`: each process's last .NET heap snapshot, as a spanning tree from its roots.
#ifndef SYMFOLD_ANALYSIS_HEAP_H
#define SYMFOLD_ANALYSIS_HEAP_H

#include "analysis/derived.h"

extern const struct derived_event heap_derived_event;

#endif
