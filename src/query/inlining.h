// Which functions were inlined. perf charges an inlined call to its caller, so its tables and ours
// seem to disagree unless ours say which rows those are.
#ifndef SYMFOLD_QUERY_INLINING_H
#define SYMFOLD_QUERY_INLINING_H

#include "query/view.h"

// Bits: a function may be called in some places, and inlined in others.
enum inlining { INLINING_CALLED = 1, INLINING_INLINED = 2, INLINING_PARTLY = 3 };

// For each name, how it stands on the view's stacks, or 0. Gives NULL if the profile has no inlined
// frame. The caller frees the array.
MUST_USE struct symfold_error *inlining_of_names(const struct view *view, uint8_t **out);
// What follows the name in text, which is nothing for a function that is always called.
const char *inlining_mark(enum inlining inlining);

#endif
