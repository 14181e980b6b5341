// When weight was spent: PerfView's "when" strings, and a timeline. All need
// `profile.samples`.
#ifndef SYMFOLD_QUERY_WHEN_H
#define SYMFOLD_QUERY_WHEN_H

#include "query/call_tree.h"
#include "query/totals.h"

enum { WHEN_BUCKETS = 32 };

struct when {
	// A character for each equal part of the view's range; empty if there are no samples.
	char text[WHEN_BUCKETS + 1];
	int64_t first_ns, last_ns;
};

static inline bool when_is_known(const struct view *view)
{
	return view->profile->samples.count;
}

// The inclusive weight of each node. The caller frees the array.
MUST_USE struct symfold_error *when_of_nodes(const struct call_tree *tree, struct monitor *monitor,
					     struct when **out);
// Likewise for the first `count` rows.
MUST_USE struct symfold_error *when_of_totals(const struct totals *totals, size_t count,
					      struct monitor *monitor, struct when **out);
// Adds to `out` the weight in each of `count` equal parts of the first `span_ns`. `rows` tells
// which of the view's rows count; NULL is all.
void when_timeline(const struct view *view, const bool *rows, int64_t span_ns, double *out,
		   size_t count);

#endif
