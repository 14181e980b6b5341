// The derived event `commit`: VirtualAlloc's stacks, weighted by the bytes that
// were not committed before.
#ifndef SYMFOLD_ANALYSIS_COMMIT_H
#define SYMFOLD_ANALYSIS_COMMIT_H

#include "analysis/derived.h"

extern const struct derived_event commit_derived_event;

#endif
