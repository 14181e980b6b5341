// Everything that comes from a trace stands in a code span, where no markup, link or mention works.
#include "base/text.h"
#include "query/short_name.h"
#include "write/diff.h"
#include "write/diff_words.h"
#include "write/top.h"
#include "write/view_report.h"

enum { MOST_LISTED_MOVES = 10, LONGEST_CODE = 300 };

// The fence is longer than any run of backticks inside it. A table's cell ends at a `|` even
// within a code span, unless that is escaped.
static void append_span(struct buffer *out, struct bytes whole, bool is_in_table)
{
	SCOPED_VALUE(buffer_deinit) struct buffer clean = {0};
	text_append_clean(&clean, bytes_head(whole, LONGEST_CODE));
	buffer_append_string(&clean, whole.size > LONGEST_CODE ? "…" : "");
	struct bytes text = buffer_bytes(&clean);
	size_t fence = 1;
	for (size_t i = 0, run = 0; i < text.size; i++) {
		run = text.data[i] == '`' ? run + 1 : 0;
		fence = MAX_OF(fence, run + 1);
	}
	const char *padding = fence > 1 || !text.size ? " " : "";
	for (size_t i = 0; i < fence; i++)
		buffer_append_char(out, '`');
	buffer_append_string(out, padding);
	for (size_t i = 0; i < text.size; i++) {
		// Renderers disagree on a backslash before an escaped `|`, so a space parts them.
		if (is_in_table && text.data[i] == '|')
			buffer_append_string(out, i && text.data[i - 1] == '\\' ? " \\" : "\\");
		buffer_append_char(out, (char)text.data[i]);
	}
	buffer_append_string(out, padding);
	for (size_t i = 0; i < fence; i++)
		buffer_append_char(out, '`');
	out->failed |= clean.failed;
}

static void append_short_span(struct buffer *out, struct bytes name, bool is_in_table)
{
	SCOPED_VALUE(buffer_deinit) struct buffer shortened = {0};
	short_name_append(&shortened, name);
	append_span(out, buffer_bytes(&shortened), is_in_table);
	out->failed |= shortened.failed;
}

static void append_name(struct buffer *out, struct bytes name)
{
	append_short_span(out, name, false);
}

static void append_cell(struct buffer *out, struct value value)
{
	buffer_append_string(out, " | ");
	value_append(out, value, true);
}

static void append_row(struct buffer *out, const struct diff_table *table, const struct total *row)
{
	const struct comparison *comparison = table->comparison;
	const struct view *diff = comparison->diff;
	const struct compared_row *changes = comparison_of(comparison, row);
	enum gate_verdict verdict = gate_judge_row(table->gate, comparison, row);
	bool is_own = verdict == GATE_PASSED ? changes->exclusive.is_significant &&
						       !changes->exclusive.is_displaced
					     : verdict == GATE_EXCLUSIVE_GREW;
	struct diff_pair pair = diff_pair_of(diff, is_own ? row->exclusive : row->inclusive);
	buffer_append_string(out, "| ");
	append_short_span(out, row->name, true);
	struct bytes text = diff_line_text(comparison, row);
	if (text.size) {
		buffer_append_char(out, ' ');
		append_span(out, text, true);
	}
	append_cell(out, value_text(is_own ? "itself" : "with callees"));
	append_cell(out, diff_weight_for_people(diff, pair, DIFF_BEFORE));
	append_cell(out, diff_weight_for_people(diff, pair, DIFF_AFTER));
	append_cell(out, diff_change_for_people(diff, pair));
	buffer_append_string(out, " ± ");
	double margin = (is_own ? changes->exclusive : changes->inclusive).margin;
	value_append(out, diff_bound_for_people(diff, margin), true);
	buffer_append_string(out, verdict == GATE_PASSED ? " |\n" : " **trips the gate** |\n");
}

static bool is_worth_telling(const struct comparison *comparison, const struct total *row)
{
	const struct compared_row *changes = comparison_of(comparison, row);
	return (changes->exclusive.is_significant && !changes->exclusive.is_displaced) ||
	       (changes->inclusive.is_significant && !changes->inclusive.is_displaced);
}

// The rows that trip the gate come first, so that no limit on rows hides the reason for a failure.
static void append_table(struct buffer *out, const struct diff_table *table)
{
	const struct comparison *comparison = table->comparison;
	size_t count = 0, most = table->most_rows ?: SIZE_MAX;
	for (int wants_tripping = 1; wants_tripping >= 0; wants_tripping--) {
		VECTOR_FOR_EACH(row, &comparison->totals->rows) {
			bool trips = gate_judge_row(table->gate, comparison, row) != GATE_PASSED;
			if (trips != wants_tripping ||
			    !(trips || is_worth_telling(comparison, row)))
				continue;
			if (!count)
				buffer_printf(
					out,
					"| %s | Counting | Before | After | Change |\n|---|---|--:|--:|--:|\n",
					top_heading(comparison->totals));
			if (count++ < most)
				append_row(out, table, row);
		}
	}
	if (!count) {
		buffer_printf(out, "%s\n", diff_words_only_noise(comparison->diff));
		return;
	}
	buffer_append_string(out, "\nChanges are in ");
	if (comparison->diff->compares_shares)
		buffer_append_string(out, "percentage points");
	else
		append_name(out, bytes_of_string(view_report_unit_for_people(comparison->diff)));
	buffer_append_string(out, ".");
	if (count > most)
		buffer_printf(out, " %zu more are significant.", count - most);
	buffer_append_char(out, '\n');
}

static void append_side(struct buffer *out, const struct diff_table *table, enum diff_side side)
{
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	diff_words_append_side(&text, table->input, table->comparison->diff, side);
	buffer_append_string(out, side == DIFF_BEFORE ? "- Before: " : "- After: ");
	append_span(out, buffer_bytes(&text), false);
	buffer_append_char(out, '\n');
	out->failed |= text.failed;
}

struct symfold_error *diff_write_markdown(const struct diff_table *table, struct output *output)
{
	const struct comparison *comparison = table->comparison;
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	buffer_printf(&text, "**%s:** ", diff_words_answer(comparison));
	diff_words_append_total(&text, comparison);
	if (gate_is_set(table->gate))
		buffer_append_string(&text, gate_trips(table->gate, comparison)
						    ? " **The gate tripped.**"
						    : " The gate passed.");
	buffer_append_string(&text, "\n\n");
	append_table(&text, table);
	buffer_append_char(&text, '\n');
	append_side(&text, table, DIFF_BEFORE);
	append_side(&text, table, DIFF_AFTER);
	const struct diff_facts *facts = diff_facts(comparison->diff);
	for (size_t i = 0; i < MIN_OF(facts->moves.count, MOST_LISTED_MOVES); i++) {
		buffer_append_string(&text, "- Lined up: ");
		diff_words_append_move(&text, comparison->diff, &facts->moves.items[i],
				       append_name);
		buffer_append_char(&text, '\n');
	}
	if (facts->moves.count > MOST_LISTED_MOVES)
		buffer_printf(&text, "- Lined up: %zu more\n",
			      facts->moves.count - MOST_LISTED_MOVES);
	buffer_printf(&text, "- %s\n", diff_words_noise(comparison));
	TRY(buffer_check(&text));
	output_write(output, buffer_bytes(&text));
	return output_check(output);
}
