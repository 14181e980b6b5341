// From a name that the user gives to the functions of a view that it means. Whatever
// symfold prints can be given back: a whole name, `module!function`, a name that was
// shortened with `…` or marked as inlined, a label such as `map::find`, or a last part such as
// `find`. `[app]` also stands for each `[app+0x1a2b0]`. Where a name fits several functions, the
// closest fits win.
#ifndef SYMFOLD_QUERY_FUNCTION_LOOKUP_H
#define SYMFOLD_QUERY_FUNCTION_LOOKUP_H

#include "query/pattern.h"
#include "query/view.h"

// Tells for each frame whether it is of the function, in an array that the caller frees. Only
// functions on the view's stacks count, and the unnamed ones of `[app]` count as one. ERROR_USAGE
// lists the candidates if there are several, and ERROR_NOT_FOUND the nearest names if none.
MUST_USE struct symfold_error *function_lookup_frames(const struct view *view, const char *given,
						      bool **out);
// ERROR_NOT_FOUND with the nearest names, for a name or a pattern that found nothing.
MUST_USE struct symfold_error *function_lookup_nearest(const struct view *view, const char *given);

// If the pattern's text is a printed name that would not match its own function, or in
// which `*` or `{` would be taken for syntax, makes the pattern stand for that function.
MUST_USE struct symfold_error *function_lookup_bind(const struct view *view,
						    struct pattern *pattern);

#endif
