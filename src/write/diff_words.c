#include "write/diff_words.h"

#include <math.h>

#include "write/view_report.h"

const char *diff_words_answer(const struct comparison *comparison)
{
	const struct total_change *total = &comparison->total;
	bool is_size = comparison->diff->quantity == QUANTITY_BYTES;
	if (isnan(total->low))
		return "No verdict";
	if (!total->is_significant)
		return "No clear change";
	if (total->percent > 0)
		return is_size ? "Larger" : "Slower";
	return is_size ? "Smaller" : "Faster";
}

static void append_percent(struct buffer *line, const char *before, double percent, bool is_signed)
{
	buffer_append_string(line, before);
	value_append(line,
		     (struct value){.kind = VALUE_PERCENT,
				    .decimals = 1,
				    .shows_plus = is_signed,
				    .real = percent},
		     true);
}

void diff_words_append_total(struct buffer *line, const struct comparison *comparison)
{
	const struct total_change *total = &comparison->total;
	if (isnan(total->percent)) {
		buffer_append_string(line, comparison->test.runs->have_one_quantity
						   ? "a side has no samples."
						   : "the two sides measure different things.");
		return;
	}
	append_percent(line, "the total changed by ", total->percent, true);
	if (!isnan(total->low)) {
		append_percent(line, " (98% interval ", total->low, true);
		append_percent(line, " to ", total->high, true);
		buffer_append_char(line, ')');
	}
	if (!isnan(total->low) && !total->is_significant)
		append_percent(line, "; these runs could have shown a growth of more than ",
			       total->detectable, false);
	buffer_append_char(line, '.');
}

const char *diff_words_noise(const struct comparison *comparison)
{
	const struct runs *runs = comparison->test.runs;
	if (runs_are_repeated(runs))
		return "Noise is estimated from the differences between runs.";
	struct diff_pair totals = diff_totals(comparison->diff);
	if ((totals.before && !runs->samples[DIFF_BEFORE]) ||
	    (totals.after && !runs->samples[DIFF_AFTER]))
		return "The noise is unknown, since the weights are not counts of samples; give --sample-period.";
	return "With one run a side, only sampling noise is known. Real runs vary more, so give several with --vs.";
}

const char *diff_words_only_noise(const struct view *diff)
{
	return diff->compares_shares ? "No share changed by more than noise explains."
				     : "No weight changed by more than noise explains.";
}

void diff_words_append_side(struct buffer *line, const struct diff_input *input,
			    const struct view *diff, enum diff_side side)
{
	size_t run_count = diff_facts(diff)->runs.count[side];
	if (run_count == 1) {
		view_report_append_total(line, diff_input_example(input, side));
		return;
	}
	struct view column = view_of_column(diff, side);
	// The weight is a mean already, and the count is a sum.
	column.sample_count = (column.sample_count + run_count / 2) / run_count;
	view_report_append_total(line, &column);
	buffer_printf(line, ", the mean of %zu runs", run_count);
}

void diff_words_append_move(struct buffer *line, const struct view *diff,
			    const struct diff_move *move,
			    void (*append_name)(struct buffer *, struct bytes))
{
	static const struct {
		const char *subject, *verb;
	} phrases[] = {
		[MOVE_PROGRAM] = {"the program ", " was renamed to "},
		[MOVE_MODULE] = {"the module ", " was renamed to "},
		[MOVE_RENAMED] = {"", " was renamed to "},
		[MOVE_INLINED] = {"", " was inlined into "},
	};
	buffer_append_string(line, phrases[move->kind].subject);
	append_name(line, diff->names[move->before]);
	buffer_append_string(line, phrases[move->kind].verb);
	append_name(line, diff->names[move->after]);
}

static struct value weight_change(struct value (*spell)(const struct view *, uint64_t),
				  const struct view *diff, struct diff_pair pair)
{
	bool shrank = pair.after < pair.before;
	struct value change =
		spell(diff, shrank ? pair.before - pair.after : pair.after - pair.before);
	if (change.kind == VALUE_REAL)
		change.real = shrank ? -change.real : change.real;
	change.negative = shrank;
	return change;
}

struct value diff_weight_change(const struct view *diff, struct diff_pair pair)
{
	return weight_change(view_report_weight, diff, pair);
}

struct value diff_change_for_people(const struct view *diff, struct diff_pair pair)
{
	struct value change = diff->compares_shares
				      ? value_real(diff_points(diff, pair), 2)
				      : weight_change(view_report_weight_for_people, diff, pair);
	change.shows_plus = true;
	return change;
}

struct value diff_bound_for_people(const struct view *diff, double bound)
{
	if (diff->compares_shares)
		return value_real(bound, 2);
	if (!quantity_is_time(diff->quantity))
		return value_real(bound, 1);
	return value_real(bound / 1e6, view_report_milliseconds(diff, 0).decimals);
}

struct value diff_weight_for_people(const struct view *diff, struct diff_pair pair,
				    enum diff_side side)
{
	uint64_t weight = side == DIFF_BEFORE ? pair.before : pair.after;
	return diff->compares_shares
		       ? value_percent((double)weight, (double)diff->columns.items[side].total)
		       : view_report_weight_for_people(diff, weight);
}
