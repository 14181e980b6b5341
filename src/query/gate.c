#include "query/gate.h"

#include "model/event.h"
#include "query/sample_counts.h"
#include "query/stable_name.h"

// With more of a side in code without names, a regression there could well go unseen.
static const double most_unnamed_share = 1.0 / 3;

static bool is_unnamed(const struct view *view, const struct frame *frame, enum totals_key by)
{
	if (by == BY_MODULE)
		return bytes_is(totals_module_label(view, frame), "[unknown]");
	if (frame->flags & FRAME_MARKER)
		return bytes_is(view->names[frame->name], NO_STACK_FRAME_NAME);
	return frame->flags & FRAME_UNNAMED || stable_name_is_stand_in(view->names[frame->name]);
}

static struct symfold_error *check_names(const struct diff_input *input, enum diff_side side,
					 enum totals_key by)
{
	double unnamed = 0, total = 0;
	for (size_t run = 0; run < input->count; run++) {
		const struct view *view = input->views[run];
		if (diff_input_side(input, run) != side)
			continue;
		total += (double)view->total / view->weight_scale;
		VECTOR_FOR_EACH(row, &view->rows) {
			struct stack stack = stack_table_get(view->stacks, row->stack);
			// --fold leaves a root alone only because the user asked for that.
			if (stack.depth
				    ? is_unnamed(view, &view->frames[stack.frames[stack.depth - 1]],
						 by)
				    : row->root == NO_ID)
				unnamed += (double)row->weight / view->weight_scale;
		}
	}
	if (unnamed <= most_unnamed_share * total)
		return NULL;
	return error_create(
		ERROR_UNSUPPORTED,
		"--fail-above cannot judge: %.0f%% of the weight %s is in code that has no name; "
		"supply its symbols, count it to its callers with --fold, or gate only the total with --fail-slower",
		100 * unnamed / total, side == DIFF_BEFORE ? "before" : "after");
}

struct symfold_error *gate_check_runs(const struct gate *gate, const struct diff_input *input,
				      double sample_period, enum totals_key by)
{
	if (!gate_is_set(gate))
		return NULL;
	const char *option = gate->points >= 0 ? "--fail-above" : "--fail-slower";
	for (size_t run = 0; run < input->count; run++) {
		const struct view *view = input->views[run];
		if (!view->total)
			return error_create(ERROR_UNSUPPORTED, "%s cannot judge: %s has no samples",
					    option, input->paths[run]);
		const char *doubt = sample_period ? NULL : sample_counts_doubt(view);
		if (doubt)
			return error_create(
				ERROR_UNSUPPORTED,
				"%s cannot judge: the weights in %s are not counts of samples, since %s; "
				"give --sample-period, the weight of one sample, or fold with --weight samples",
				option, input->paths[run], doubt);
	}
	if (gate->percent >= 0)
		TRY(diff_input_check_quantities(input, "--fail-slower"));
	if (gate->points < 0)
		return NULL;
	return check_names(input, DIFF_BEFORE, by) ?: check_names(input, DIFF_AFTER, by);
}

double gate_points(const struct view *diff, struct diff_pair pair)
{
	if (diff->compares_shares)
		return diff_points(diff, pair);
	return 100 * (double)((__int128)pair.after - pair.before) /
	       (double)MAX_OF(diff_totals(diff).before, 1);
}

enum gate_verdict gate_judge_row(const struct gate *gate, const struct comparison *comparison,
				 const struct total *row)
{
	if (gate->points < 0)
		return GATE_PASSED;
	const struct view *diff = comparison->diff;
	const struct compared_row *changes = comparison_of(comparison, row);
	if (!gate->skips_exclusive && changes->exclusive.is_significant &&
	    gate_points(diff, diff_pair_of(diff, row->exclusive)) > gate->points)
		return GATE_EXCLUSIVE_GREW;
	struct diff_pair inclusive = diff_pair_of(diff, row->inclusive);
	// A new name on every stack is a new entry point, not new work.
	bool is_entry_point = !inclusive.before && inclusive.after == diff->total;
	if (!gate->skips_inclusive && !is_entry_point && changes->inclusive.is_significant &&
	    gate_points(diff, inclusive) > gate->points)
		return GATE_INCLUSIVE_GREW;
	return GATE_PASSED;
}

bool gate_total_trips(const struct gate *gate, const struct comparison *comparison)
{
	return gate->percent >= 0 && comparison->total.is_significant &&
	       comparison->total.percent > gate->percent;
}

bool gate_trips(const struct gate *gate, const struct comparison *comparison)
{
	VECTOR_FOR_EACH(row, &comparison->totals->rows) {
		if (gate_judge_row(gate, comparison, row) != GATE_PASSED)
			return true;
	}
	return gate_total_trips(gate, comparison);
}
