#include "write/diff.h"

#include "query/short_name.h"
#include "write/diff_words.h"
#include "write/top.h"
#include "write/view_report.h"

enum { MOST_LISTED_MOVES = 20 };

static const char *mark_of(struct row_change change)
{
	if (change.is_displaced)
		return change.is_significant ? "*~" : "~";
	return change.is_significant ? "*" : "";
}

enum { TEXT_CELLS = 5, DATA_CELLS = 6, INTERVAL_CELLS = 3, LINE_CELLS = 2 };

static struct value *fill_text_cells(const struct view *diff, struct diff_pair pair,
				     struct row_change change, struct value *cell)
{
	*cell++ = diff_weight_for_people(diff, pair, DIFF_BEFORE);
	*cell++ = diff_weight_for_people(diff, pair, DIFF_AFTER);
	*cell++ = diff_change_for_people(diff, pair);
	*cell++ = diff_bound_for_people(diff, change.margin);
	*cell++ = value_text(mark_of(change));
	return cell;
}

static struct value *fill_data_cells(const struct view *diff, struct diff_pair pair,
				     struct row_change change, struct value *cell)
{
	*cell++ = view_report_weight(diff, pair.before);
	*cell++ = view_report_weight(diff, pair.after);
	*cell++ = value_percent((double)pair.before, (double)diff_totals(diff).before);
	*cell++ = view_report_share(diff, pair.after);
	*cell++ = diff->compares_shares ? value_real(diff_points(diff, pair), 4)
					: diff_weight_change(diff, pair);
	*cell++ = value_bool(change.is_significant);
	return cell;
}

static struct value *fill_interval_cells(const struct view *diff, struct diff_pair pair,
					 struct row_change change, struct value *cell)
{
	struct interval interval = comparison_interval(diff, pair, change);
	uint8_t decimals = diff->compares_shares ? 4 : 3;
	*cell++ = value_real(interval.low, decimals);
	*cell++ = value_real(interval.high, decimals);
	*cell++ = value_bool(change.is_displaced);
	return cell;
}

struct bytes diff_line_text(const struct comparison *comparison, const struct total *row)
{
	const struct diff_facts *facts = diff_facts(comparison->diff);
	bool has_source = row->example < facts->sources.count;
	return comparison->diff
		->names[has_source ? facts->sources.items[row->example].line_text : 0];
}

static void write_row(struct report *report, const struct diff_table *table,
		      const struct total *row)
{
	const struct view *diff = table->comparison->diff;
	const struct compared_row *changes = comparison_of(table->comparison, row);
	struct diff_pair exclusive = diff_pair_of(diff, row->exclusive);
	struct diff_pair inclusive = diff_pair_of(diff, row->inclusive);
	struct value cells[2 * (TEXT_CELLS + DATA_CELLS + INTERVAL_CELLS) + LINE_CELLS + 2];
	struct value *cell = fill_text_cells(diff, exclusive, changes->exclusive, cells);
	cell = fill_text_cells(diff, inclusive, changes->inclusive, cell);
	*cell++ = top_row_name(table->comparison->totals, row);
	cell = fill_data_cells(diff, exclusive, changes->exclusive, cell);
	cell = fill_data_cells(diff, inclusive, changes->inclusive, cell);
	*cell++ = value_bool(gate_judge_row(table->gate, table->comparison, row) != GATE_PASSED);
	cell = fill_interval_cells(diff, exclusive, changes->exclusive, cell);
	cell = fill_interval_cells(diff, inclusive, changes->inclusive, cell);
	*cell++ = value_name(view_frame_name(diff, row->example));
	*cell = value_optional_text((const char *)diff_line_text(table->comparison, row).data);
	report_row(report, cells);
}

static void write_rows(struct report *report, const struct diff_table *table, size_t count,
		       bool is_fitted)
{
	const struct totals *totals = table->comparison->totals;
	bool by_line = totals->by == BY_LINE;
	const struct report_column columns[] = {
		{NULL, "Excl before"},
		{NULL, "after"},
		{NULL, "change"},
		{NULL, "±", .spare_rank = 1},
		{NULL, ""},
		{NULL, "Incl before", .spare_rank = 2},
		{NULL, "after", .spare_rank = 2},
		{NULL, is_fitted ? "Incl change" : "change"},
		{NULL, "±", .spare_rank = 1},
		{NULL, ""},
		{"name", top_heading(totals)},
		{"exclusive_before"},
		{"exclusive_after"},
		{"exclusive_percent_before"},
		{"exclusive_percent_after"},
		{"exclusive_change"},
		{"exclusive_significant"},
		{"inclusive_before"},
		{"inclusive_after"},
		{"inclusive_percent_before"},
		{"inclusive_percent_after"},
		{"inclusive_change"},
		{"inclusive_significant"},
		{gate_is_set(table->gate) ? "trips_gate" : NULL},
		{"exclusive_change_low"},
		{"exclusive_change_high"},
		{"exclusive_displaced"},
		{"inclusive_change_low"},
		{"inclusive_change_high"},
		{"inclusive_displaced"},
		{by_line ? "function" : NULL, by_line ? "Function" : NULL},
		{by_line ? "text" : NULL, by_line ? "Source" : NULL, .spare_rank = 3},
	};
	report_begin_table(report, (struct report_table){"rows", REPORT_COLUMNS(columns)});
	for (size_t i = 0; i < count; i++)
		write_row(report, table, &totals->rows.items[i]);
	report_end_table(report);
}

static void write_fields(struct report *report, const struct diff_table *table)
{
	const struct comparison *comparison = table->comparison;
	const struct view *diff = comparison->diff;
	const struct runs *runs = comparison->test.runs;
	const struct {
		const char *key;
		struct value value;
	} fields[] = {
		{"compares", value_text(diff->compares_shares ? "shares" : "weights")},
		{"unit_before", value_text(diff->columns.items[DIFF_BEFORE].unit)},
		{"unit_after", value_text(diff->unit)},
		{"total_before", view_report_weight(diff, diff_totals(diff).before)},
		{"total_after", view_report_weight(diff, diff->total)},
		{"runs_before", value_count(runs->count[DIFF_BEFORE])},
		{"runs_after", value_count(runs->count[DIFF_AFTER])},
		{"total_change_percent", value_real(comparison->total.percent, 4)},
		{"total_change_percent_low", value_real(comparison->total.low, 4)},
		{"total_change_percent_high", value_real(comparison->total.high, 4)},
		{"total_significant", value_bool(comparison->total.is_significant)},
		{"total_detectable_percent", value_real(comparison->total.detectable, 4)},
		{gate_is_set(table->gate) ? "gate_tripped" : NULL,
		 value_bool(gate_trips(table->gate, comparison))},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
		report_field(report, fields[i].key, NULL, fields[i].value);
}

static void write_verdict(struct report *report, const struct diff_table *table)
{
	const struct comparison *comparison = table->comparison;
	SCOPED_VALUE(buffer_deinit) struct buffer line = {0};
	buffer_printf(&line, "%s: ", diff_words_answer(comparison));
	diff_words_append_total(&line, comparison);
	report_built_line(report, "", &line);
	report_line(report, "%s", diff_words_noise(comparison));
	buffer_clear(&line);
	diff_words_append_side(&line, table->input, comparison->diff, DIFF_BEFORE);
	report_built_line(report, "Before: ", &line);
	buffer_clear(&line);
	diff_words_append_side(&line, table->input, comparison->diff, DIFF_AFTER);
	report_built_line(report, "After:  ", &line);
}

static void write_moves(struct report *report, const struct diff_table *table)
{
	static const char *const kinds[] = {
		[MOVE_PROGRAM] = "program",
		[MOVE_MODULE] = "module",
		[MOVE_RENAMED] = "renamed",
		[MOVE_INLINED] = "inlined",
	};
	static const struct report_column columns[] = {{"kind"}, {"before"}, {"after"}};
	const struct view *diff = table->comparison->diff;
	const struct diff_facts *facts = diff_facts(diff);
	if (report_format(report) == REPORT_JSON && facts->moves.count) {
		report_begin_table(report,
				   (struct report_table){"lined_up", REPORT_COLUMNS(columns)});
		VECTOR_FOR_EACH(move, &facts->moves)
			REPORT_ROW(report, value_text(kinds[move->kind]),
				   value_bytes(diff->names[move->before]),
				   value_bytes(diff->names[move->after]));
		report_end_table(report);
	}
	size_t count = MIN_OF(facts->moves.count, table->most_rows ? MOST_LISTED_MOVES : SIZE_MAX);
	SCOPED_VALUE(buffer_deinit) struct buffer line = {0};
	for (size_t i = 0; i < count; i++) {
		buffer_clear(&line);
		diff_words_append_move(&line, diff, &facts->moves.items[i], short_name_append);
		report_built_line(report, "Lined up: ", &line);
	}
	if (count < facts->moves.count)
		report_line(report, "Lined up: %zu more", facts->moves.count - count);
}

static void write_legend(struct report *report, const struct comparison *comparison, size_t count)
{
	const struct view *diff = comparison->diff;
	bool any_is_significant = false, any_is_displaced = false;
	for (size_t i = 0; i < count; i++) {
		const struct total *row = &comparison->totals->rows.items[i];
		const struct compared_row *changes = comparison_of(comparison, row);
		any_is_significant |= comparison_is_significant(comparison, row);
		any_is_displaced |=
			changes->exclusive.is_displaced || changes->inclusive.is_displaced;
	}
	if (count)
		report_line(
			report,
			"Changes are in %s. ± is the least that these runs could show; * marks those beyond it.",
			diff->compares_shares ? "percentage points"
					      : view_report_unit_for_people(diff));
	else
		report_line(report, "%s", diff_words_only_noise(diff));
	if (any_is_displaced)
		report_line(report, "~ marks a share that moved only because other weights did.");
	if (diff->compares_shares && comparison->total.is_significant && !any_is_significant)
		report_line(
			report,
			"No share explains the total's change; --absolute compares the weights.");
}

// Rows that changed come first. With several runs, the significant ones precede even those, and
// stand alone unless all rows are wanted.
static size_t count_rows(const struct diff_table *table, enum report_format format, size_t *all_out)
{
	const struct comparison *comparison = table->comparison;
	const struct view *diff = comparison->diff;
	const struct totals *totals = comparison->totals;
	*all_out = totals->rows.count;
	if (format != REPORT_TEXT)
		return MIN_OF(table->most_rows ?: SIZE_MAX, *all_out);
	*all_out = VECTOR_PARTITION(row, &totals->rows,
				    diff_change(diff, diff_pair_of(diff, row->exclusive)) ||
					    diff_change(diff, diff_pair_of(diff, row->inclusive)));
	if (!table->most_rows)
		return *all_out;
	// Nothing can be significant beside a side without samples, and that is no sign of noise.
	if (!runs_are_repeated(comparison->test.runs) || !diff->total || !diff_totals(diff).before)
		return MIN_OF(table->most_rows, *all_out);
	size_t significant =
		VECTOR_PARTITION(row, &totals->rows, comparison_is_significant(comparison, row));
	return MIN_OF(table->most_rows, significant);
}

struct symfold_error *diff_write(const struct diff_table *table, enum report_format format,
				 struct output *output)
{
	const struct comparison *comparison = table->comparison;
	size_t all, count = count_rows(table, format, &all);
	SCOPED(report_destroy) struct report *report = NULL;
	TRY(report_create(output, format, &report));
	write_fields(report, table);
	write_verdict(report, table);
	report_field(report, "rows_omitted", NULL, value_count(all - count));
	write_rows(report, table, count, output_columns(output) != 0);
	write_moves(report, table);
	if (all)
		write_legend(report, comparison, count);
	else
		report_line(report, "No difference.");
	if (count && count < all)
		report_line(report, "%zu more; -n 0 shows all.", all - count);
	else if (count < all)
		report_line(report, "-n 0 shows the changes anyway.");
	return report_finish(report);
}
