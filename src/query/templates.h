// Gives the instantiations of a template or generic one name, such as `std::vector<…>::size`.
// Unlike a group, it leaves each frame its module, line and kind, and merges no neighbours.
#ifndef SYMFOLD_QUERY_TEMPLATES_H
#define SYMFOLD_QUERY_TEMPLATES_H

#include "query/view.h"

// Renames the frames of a view that is being built.
MUST_USE struct symfold_error *templates_merge(struct view *view, struct monitor *monitor);

#endif
