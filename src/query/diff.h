// Two views as one, in which everything has a weight (after) and a baseline
// (before). Totals, trees, callers and the writers all work on it.
#ifndef SYMFOLD_QUERY_DIFF_H
#define SYMFOLD_QUERY_DIFF_H

#include "query/view.h"

struct diff_options {
	// Compare weights, not shares. Both sides then need the same unit.
	bool absolute;
	// Give it here and not to the two views, or a name near the threshold would
	// seem to come or go. Only what is small on both sides is folded.
	double fold_percent;
};

// Names lose their addresses, pids and tids. The result has no times, threads or
// lines, and does not borrow the two views.
MUST_USE struct symfold_error *diff_create(const struct view *before, const struct view *after,
					   const struct diff_options *options,
					   struct monitor *monitor, struct view **out);

// The growth of a share of the total, in percentage points.
double diff_points(const struct view *diff, uint64_t baseline, uint64_t weight);
// What the diff compares: those points, or the growth of the weight itself.
double diff_change(const struct view *diff, uint64_t baseline, uint64_t weight);

struct totals;
// Puts the largest changes first, whichever their direction.
void diff_sort_totals(struct totals *totals, bool by_inclusive);

#endif
