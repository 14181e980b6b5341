// The derived event `wall`: each thread's time on and off the CPU together, with the label `state`.
//
// It comes from the best that the trace has: samples that are called `wall` already, a sampler
// that visits every thread, or CPU samples together with switches or with measured waits.
// The JDK's samples of native methods fill in time between those.
#ifndef SYMFOLD_ANALYSIS_WALL_H
#define SYMFOLD_ANALYSIS_WALL_H

#include "analysis/derived.h"

extern const struct derived_event wall_derived_event;

#endif
