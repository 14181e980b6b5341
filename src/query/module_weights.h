// Weight by module identity. Two modules of one name stay apart.
#ifndef SYMFOLD_QUERY_MODULE_WEIGHTS_H
#define SYMFOLD_QUERY_MODULE_WEIGHTS_H

#include "query/view.h"

struct module_weight {
	uint32_t module; // in the profile
	uint64_t exclusive, inclusive;
	uint64_t unnamed; // the part of `exclusive` that has no function
};

typedef VECTOR(struct module_weight) module_weights;

// The modules on the view's stacks, the heaviest first.
MUST_USE struct symfold_error *module_weights_compute(const struct view *view, module_weights *out);

#endif
