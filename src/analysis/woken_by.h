// The derived event `woken-by`: the waits of `off-cpu`, each with what ended it. A stack is that
// of the wait, then a frame such as `[woken by THREAD]`, and then the waker's own, root first.
#ifndef SYMFOLD_ANALYSIS_WOKEN_BY_H
#define SYMFOLD_ANALYSIS_WOKEN_BY_H

#include "analysis/derived.h"

extern const struct derived_event woken_by_derived_event;

#endif
