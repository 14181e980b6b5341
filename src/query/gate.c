#include "query/gate.h"

#include <math.h>

#include "query/diff.h"

// The chance that any share of two profiles of one program seems to have grown.
static const double false_alarm_rate = 0.01;

// Kish's effective sample size: samples of unequal weight tell less than equal ones.
double gate_sample_count(const struct view *view, double period)
{
	double total = (double)view->total;
	if (!view->profile->has_counts)
		return total / view->weight_scale / period;
	double squares = 0;
	VECTOR_FOR_EACH(row, &view->rows)
		squares +=
			(double)row->weight * (double)row->weight / (double)MAX_OF(row->count, 1);
	return squares > 0 ? total * total / squares : 0;
}

// The Kullback-Leibler divergence between two coins.
static double divergence(double share, double expected)
{
	double heads = share > 0 ? share * log(share / expected) : 0;
	double tails = share < 1 ? (1 - share) * log((1 - share) / (1 - expected)) : 0;
	return heads + tails;
}

// The G-test of a two-by-two table. Unlike the z-test it stays sound for a rare
// function when one profile is much smaller than the other.
static double one_sided_p_value(const struct gate *gate, double before, double after)
{
	double pooled = (before * gate->samples_before + after * gate->samples_after) /
			(gate->samples_before + gate->samples_after);
	if (!(pooled > 0 && pooled < 1))
		return 1;
	double half_g = gate->samples_before * divergence(before, pooled) +
			gate->samples_after * divergence(after, pooled);
	return erfc(sqrt(MAX_OF(half_g, 0))) / 2;
}

bool gate_is_significant(const struct gate *gate, const struct totals *totals, uint64_t baseline,
			 uint64_t weight)
{
	const struct view *diff = totals->view;
	if (!diff->baseline_total || !diff->total)
		return false;
	double p_value = one_sided_p_value(gate, (double)baseline / (double)diff->baseline_total,
					   (double)weight / (double)diff->total);
	// Bonferroni's correction, for two shares in each row.
	return p_value * 2 * (double)totals->rows.count < false_alarm_rate;
}

static bool grew(const struct gate *gate, const struct totals *totals, uint64_t baseline,
		 uint64_t weight)
{
	return diff_points(totals->view, baseline, weight) > gate->points &&
	       gate_is_significant(gate, totals, baseline, weight);
}

enum gate_verdict gate_judge(const struct gate *gate, const struct totals *totals,
			     const struct total *row)
{
	if (!gate->skips_exclusive && grew(gate, totals, row->baseline_exclusive, row->exclusive))
		return GATE_EXCLUSIVE_GREW;
	// A new name on every stack is a renamed program or entry point, not new work.
	bool renamed = !row->baseline_inclusive && row->inclusive == totals->view->total;
	if (!gate->skips_inclusive && !renamed &&
	    grew(gate, totals, row->baseline_inclusive, row->inclusive))
		return GATE_INCLUSIVE_GREW;
	return GATE_PASSED;
}
