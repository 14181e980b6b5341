// Tells a change between two sets of runs from noise. docs/reference/diffs.md states the method.
#ifndef SYMFOLD_QUERY_STATISTICS_H
#define SYMFOLD_QUERY_STATISTICS_H

#include "base/scope.h"

enum diff_side { DIFF_AFTER, DIFF_BEFORE, DIFF_SIDE_COUNT };

// An array "by run" has the runs before, and then the runs after.
struct runs {
	size_t count[DIFF_SIDE_COUNT]; // at least one each
	const double *totals;	       // by run
	// How many independent samples each side is worth, or 0 if that is unknown.
	double samples[DIFF_SIDE_COUNT];
	bool have_one_quantity; // so that their weights can be compared
};

static inline size_t runs_count(const struct runs *runs)
{
	return runs->count[DIFF_BEFORE] + runs->count[DIFF_AFTER];
}

// Whether the runs show how much one run differs from the next.
static inline bool runs_are_repeated(const struct runs *runs)
{
	return runs_count(runs) > 2;
}

// In percent. Figures that the runs cannot give are NaN.
struct total_change {
	double percent, low, high;
	double detectable; // the least growth that would have been significant
	bool is_significant;
};

struct total_change statistics_test_total(const struct runs *runs);

struct critical_values {
	double normal, student;
};

// The test of a table, each of whose rows has an exclusive and an inclusive weight.
struct row_test {
	const struct runs *runs;
	size_t row_count;
	bool compares_shares;
	// Each is for twice the risk of a false alarm of the one before it.
	struct critical_values levels[33];
};

void row_test_init(struct row_test *test, const struct runs *runs, size_t row_count,
		   bool compares_shares);

struct row_change {
	// Half the interval's width, in percentage points or in weight per run. NaN if unknown.
	double margin;
	bool is_significant;
	// The share moved beyond the margin, but only because other rows' weights did.
	bool is_displaced;
};

// `weights` are by run. `part` is the row's fraction of all rows' weights of this kind, on both
// sides together.
struct row_change row_test_apply(const struct row_test *test, const double *weights, double part);

#endif
