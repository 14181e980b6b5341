// PerfView's type priorities, which steer a heap's spanning tree.
#ifndef SYMFOLD_QUERY_PRIORITIES_H
#define SYMFOLD_QUERY_PRIORITIES_H

#include "query/pattern.h"
#include "query/view.h"

struct priority_rule {
	struct pattern *pattern;
	double priority;
};

struct priorities {
	VECTOR(struct priority_rule) rules;
};

// The user's items, then the built-in ones. An item that is not `PATTERN->NUMBER` is
// ERROR_USAGE. `out` starts zeroed, and needs priorities_deinit() even after a failure.
MUST_USE struct symfold_error *priorities_compile(const pattern_lists *lists,
						  struct priorities *out);
void priorities_deinit(struct priorities *priorities);
// That of the first rule that matches, or 0.
MUST_USE struct symfold_error *priorities_find(struct priorities *priorities, struct bytes name,
					       double *out);

#endif
