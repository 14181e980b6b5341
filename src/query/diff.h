// The runs before and after as one view, with a column for each side. A column holds its side's
// mean per run. Totals, trees, callers and the writers all work on it.
#ifndef SYMFOLD_QUERY_DIFF_H
#define SYMFOLD_QUERY_DIFF_H

#include "query/call_tree.h"
#include "query/diff_facts.h"
#include "query/source_provider.h"

// On each side. The common denominator of the two means must fit a weight's scale.
enum { DIFF_MOST_RUNS = 200 };

struct diff_pair {
	uint64_t after, before;
};

// The runs before, and then those after. Each side has at least one.
struct diff_input {
	const struct view *const *views;
	const char *const *paths; // for messages
	size_t before_count, count;
};

static inline enum diff_side diff_input_side(const struct diff_input *input, size_t run)
{
	return run < input->before_count ? DIFF_BEFORE : DIFF_AFTER;
}

// The run that says what a side's weights measure: its first that has samples.
const struct view *diff_input_example(const struct diff_input *input, enum diff_side side);
// An error that names both quantities and `option`, unless the sides' weights can be compared.
MUST_USE struct symfold_error *diff_input_check_quantities(const struct diff_input *input,
							   const char *option);

struct diff_options {
	// Compare weights, not shares. Both sides then need the same quantity.
	bool absolute;
	// Give it here and not to the runs' views, or a name near the threshold would
	// seem to come or go. Only what is small on both sides is folded.
	double fold_percent;
	// The weight of one sample in input that has no counts, or 0.
	double sample_period;
	// Optional. With it, the lines before get the numbers that they have after.
	const struct source_provider *sources;
};

// Names lose what changes from run to run, and those before are lined up with those after; see
// query/lineup. The result has no times or threads, and does not borrow the runs.
MUST_USE struct symfold_error *diff_create(const struct diff_input *input,
					   const struct diff_options *options,
					   struct monitor *monitor, struct view **out);
const struct diff_facts *diff_facts(const struct view *diff);
// For each frame of a run's view, whether the diff shows it under this name. The caller frees
// the array.
MUST_USE struct symfold_error *diff_find_frames(const struct view *diff, uint32_t run,
						const struct view *of_run, struct bytes name,
						bool **out);

// These three take any view. One that is no diff has nothing before.
static inline struct diff_pair diff_pair_of(const struct view *view, const uint64_t *weights)
{
	return (struct diff_pair){weights[DIFF_AFTER], view->is_diff ? weights[DIFF_BEFORE] : 0};
}

static inline struct diff_pair diff_pair_of_stacks(const struct call_tree *tree,
						   struct stack_range range)
{
	bool is_diff = tree->list->view->is_diff;
	return (struct diff_pair){call_tree_sum(tree, range, DIFF_AFTER),
				  is_diff ? call_tree_sum(tree, range, DIFF_BEFORE) : 0};
}

static inline struct diff_pair diff_totals(const struct view *view)
{
	return (struct diff_pair){view->total,
				  view->is_diff ? view->columns.items[DIFF_BEFORE].total : 0};
}

// The growth of a share of the total, in percentage points.
double diff_points(const struct view *diff, struct diff_pair pair);
// What the diff compares: those points, or the growth of the weight itself.
double diff_change(const struct view *diff, struct diff_pair pair);

#endif
