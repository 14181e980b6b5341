// From a name that the user gives to the functions of a view that it means. Whatever
// symfold prints can be given back: a whole name, `module!function`, a name that was
// shortened with `…` or marked as inlined, a label such as `map::find`, or a last part such as
// `find`. `[app]` also stands for each `[app+0x1a2b0]`. Where a name fits several functions, the
// closest fits win.
#ifndef SYMFOLD_QUERY_FUNCTION_LOOKUP_H
#define SYMFOLD_QUERY_FUNCTION_LOOKUP_H

#include "query/pattern.h"
#include "query/view.h"

// Gives the function's id in `view.names`. Only functions on the view's stacks count.
// ERROR_USAGE lists the candidates if there are several, and ERROR_NOT_FOUND the
// nearest names if there is none.
MUST_USE struct symfold_error *function_lookup(const struct view *view, const char *given,
					       uint32_t *name_out);
// Likewise, but tells for each frame whether it is of that function, and takes the unnamed
// functions of `[app]` together. The caller frees the array.
MUST_USE struct symfold_error *function_lookup_frames(const struct view *view, const char *given,
						      bool **out);
// ERROR_NOT_FOUND with the nearest names, for a name or a pattern that found nothing.
MUST_USE struct symfold_error *function_lookup_nearest(const struct view *view, const char *given);

// If the pattern's text is a printed name that would not match its own function, or in
// which `*` or `{` would be taken for syntax, makes the pattern stand for that function.
MUST_USE struct symfold_error *function_lookup_bind(const struct view *view,
						    struct pattern *pattern);

#endif
