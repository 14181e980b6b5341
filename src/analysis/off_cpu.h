// The derived event `off-cpu`: where a thread left the CPU, weighted by the time
// until it ran again.
#ifndef SYMFOLD_ANALYSIS_OFF_CPU_H
#define SYMFOLD_ANALYSIS_OFF_CPU_H

#include "analysis/derived.h"

extern const struct derived_event off_cpu_derived_event;

#endif
