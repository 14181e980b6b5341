// The inclusive weight of every name in a view, those of root frames too.
#ifndef SYMFOLD_QUERY_NAME_WEIGHTS_H
#define SYMFOLD_QUERY_NAME_WEIGHTS_H

#include "query/view.h"

struct name_weight {
	uint64_t inclusive, baseline;
	uint32_t last_row; // private
};

// One for each of the view's names. The caller frees the array.
MUST_USE struct symfold_error *
name_weights_compute(const struct view *view, struct monitor *monitor, struct name_weight **out);

#endif
