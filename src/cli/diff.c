#include "write/diff.h"
#include "cli/arguments.h"
#include "cli/flame.h"
#include "cli/terminal.h"
#include "pipeline/notes.h"
#include "pipeline/sources.h"
#include "query/short_name.h"
#include "write/folded.h"

enum { FORMAT_FOLDED = REPORT_JSON + 1, FORMAT_SVG, FORMAT_MARKDOWN };
enum gated_share { GATE_ON_BOTH, GATE_ON_EXCLUSIVE, GATE_ON_INCLUSIVE };
enum { MOST_NAMED_OFFENDERS = 10 };

struct settings {
	struct operand_divider divider;
	unsigned format; // a report_format, or one of those above
	unsigned rows;
	struct totals_options totals;
	struct diff_options diff;
	struct gate gate;
	enum gated_share gated;
	struct flame_options flame;
};

static struct symfold_error *parse_period(const struct option *option, const char *value,
					  void *field)
{
	TRY(option_real(option, value, field));
	return *(double *)field < 0.001 ? error_create(ERROR_USAGE, "it must be 0.001 or more")
					: NULL;
}

static const struct option options[] = {
	{"vs", NULL, "the files before it are the runs before, and the rest the runs after",
	 arguments_divide_operands, offsetof(struct settings, divider)},
	{"format", "text|csv|json|folded|svg|markdown",
	 "a table, two-column stacks, a flame graph or a report for a pull request (text)",
	 option_choice, offsetof(struct settings, format)},
	{"rows", "N", "how many to show (20; 0 is all)", option_unsigned,
	 offsetof(struct settings, rows), 'n'},
	{"inclusive", NULL, "sort by the change with callees, not by own change", option_flag,
	 offsetof(struct settings, totals.by_inclusive)},
	{"by", "function|module|line", "what to sum by", option_choice,
	 offsetof(struct settings, totals.by)},
	{"absolute", NULL, "compare weights, not shares; both sides need one quantity", option_flag,
	 offsetof(struct settings, diff.absolute)},
	{"fail-slower", "PERCENT", "exit 3 if the total grew by more, and by more than noise",
	 option_real, offsetof(struct settings, gate.percent)},
	{"fail-above", "POINTS",
	 "exit 3 if a function grew by more percentage points, and by more than noise",
	 option_percent, offsetof(struct settings, gate.points)},
	{"gate-on", "both|exclusive|inclusive", "which shares --fail-above tests (both)",
	 option_choice, offsetof(struct settings, gated)},
	{"sample-period", "N", "the weight of one sample in input that has no counts (1)",
	 parse_period, offsetof(struct settings, diff.sample_period)},
	FLAME_OPTIONS(offsetof(struct settings, flame)),
	{0},
};

struct loaded_runs {
	VECTOR(struct loaded_view) loaded;
	VECTOR(const struct view *) views;
};

static void loaded_runs_deinit(struct loaded_runs *runs)
{
	VECTOR_FOR_EACH(loaded, &runs->loaded)
		loaded_view_deinit(loaded);
	vector_deinit(&runs->loaded);
	vector_deinit(&runs->views);
}

// Says which run a view's notes are about.
struct run_messages {
	const char *path;
	bool repeats_notes; // an earlier run of its side gave the same advice
	void (*message)(void *context, enum message_level level, const char *text);
	void *context;
};

static void relay_message(void *context, enum message_level level, const char *text)
{
	const struct run_messages *run = context;
	struct monitor plain = {.message = run->message, .context = run->context};
	if (level != MESSAGE_NOTE)
		monitor_warn(&plain, "%s: %s", run->path, text);
	else if (!run->repeats_notes)
		monitor_note(&plain, "%s: %s", run->path, text);
}

static struct symfold_error *load_run(struct invocation *invocation,
				      const struct settings *settings, size_t index,
				      struct loaded_view *out)
{
	bool by_line = settings->totals.by == BY_LINE;
	trace_paths one = {.items = &invocation->operands.items[index], .count = 1};
	TRY(pipeline_load(&invocation->pipeline, &one, by_line ? 0 : LOAD_NO_LINES, &out->profile));

	struct monitor *monitor = &invocation->monitor;
	struct run_messages run = {one.items[0], index && index != settings->divider.position,
				   monitor->message, monitor->context};
	__auto_type progress = TAKE(monitor->progress);
	monitor->message = relay_message;
	monitor->context = &run;
	struct symfold_error *err = pipeline_view(&invocation->pipeline, out->profile, &out->view);
	if (!err && by_line)
		err = notes_on_missing_lines(out->view, monitor);
	monitor->message = run.message;
	monitor->context = run.context;
	monitor->progress = progress;
	return err;
}

static void warn_of_unmatched_lines(struct monitor *monitor, const struct view *diff)
{
	const struct diff_facts *facts = diff_facts(diff);
	if (!facts->files_by_number)
		return;
	const char *advice = facts->its_text->advice;
	monitor_warn(
		monitor,
		"in %zu source file%s lines are matched by number, so an edit above them shows as a change; "
		"%s is not at hand: %s%s%s",
		facts->files_by_number, facts->files_by_number == 1 ? "" : "s",
		diff->names[facts->first_file_by_number].data, facts->its_text->reason,
		advice ? "; " : "", advice ?: "");
}

static void name_offender(struct monitor *monitor, const struct view *diff, const struct total *row,
			  bool is_own)
{
	struct diff_pair pair = diff_pair_of(diff, is_own ? row->exclusive : row->inclusive);
	double total_before = (double)diff_totals(diff).before;
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	short_name_append(&name, row->name);
	monitor_warn(monitor, "--fail-above: %s grew by %.2f points, from %.2f%% to %.2f%% %s%s",
		     buffer_string(&name), gate_points(diff, pair),
		     100 * (double)pair.before / total_before,
		     100 * (double)pair.after /
			     (diff->compares_shares ? (double)diff->total : total_before),
		     diff->compares_shares ? "" : "of the total before, ",
		     is_own ? "exclusive" : "inclusive");
}

static void name_offenders(struct monitor *monitor, const struct gate *gate,
			   const struct comparison *comparison)
{
	const struct total_change *total = &comparison->total;
	if (gate_total_trips(gate, comparison))
		monitor_warn(
			monitor,
			"--fail-slower: the total grew by %.1f%% (98%% interval %.1f%% to %.1f%%)",
			total->percent, total->low, total->high);
	size_t offenders = 0;
	VECTOR_FOR_EACH(row, &comparison->totals->rows) {
		enum gate_verdict verdict = gate_judge_row(gate, comparison, row);
		if (verdict != GATE_PASSED && offenders++ < MOST_NAMED_OFFENDERS)
			name_offender(monitor, comparison->diff, row,
				      verdict == GATE_EXCLUSIVE_GREW);
	}
	if (offenders > MOST_NAMED_OFFENDERS)
		monitor_warn(monitor, "--fail-above: and %zu more",
			     offenders - MOST_NAMED_OFFENDERS);
}

static struct symfold_error *compare(struct invocation *invocation, const struct settings *settings,
				     const struct diff_input *input)
{
	struct monitor *monitor = &invocation->monitor;
	const struct gate *gate = &settings->gate;
	TRY(gate_check_runs(gate, input, settings->diff.sample_period, settings->totals.by));
	struct source_provider sources = pipeline_source_provider(&invocation->pipeline);
	struct diff_options diff_options = settings->diff;
	diff_options.sources = settings->totals.by == BY_LINE ? &sources : NULL;
	SCOPED(view_destroy) struct view *diff = NULL;
	TRY(diff_create(input, &diff_options, monitor, &diff));
	terminal_clear_progress();
	warn_of_unmatched_lines(monitor, diff);
	SCOPED(comparison_destroy) struct comparison *comparison = NULL;
	TRY(comparison_create(diff, &settings->totals, monitor, &comparison));
	// Before any writing, so that a closed pipe cannot hide the verdict.
	invocation->gate_tripped = gate_trips(gate, comparison);
	name_offenders(monitor, gate, comparison);

	if (settings->format == FORMAT_FOLDED)
		return folded_write(diff, monitor, invocation->output);
	struct flame_options flame = settings->flame;
	flame.path_before = input->paths[0];
	flame.path_after = input->paths[input->before_count];
	if (settings->format == FORMAT_SVG)
		return flame_write(diff, &flame, monitor, invocation->output);
	struct diff_table table = {input, comparison, gate, settings->rows};
	if (settings->format == FORMAT_MARKDOWN)
		return diff_write_markdown(&table, invocation->output);
	return diff_write(&table, settings->format, invocation->output);
}

static struct symfold_error *check_operands(const trace_paths *paths,
					    struct operand_divider *divider)
{
	if (!divider->is_given && paths->count != 2)
		return error_create(ERROR_USAGE, "diff needs two traces, BEFORE and AFTER, or "
						 "several runs of each: BEFORE... --vs AFTER...");
	if (!divider->is_given)
		divider->position = 1;
	if (!divider->position || divider->position >= paths->count)
		return error_create(ERROR_USAGE, "--vs needs at least one trace on each side");
	if (MAX_OF(divider->position, paths->count - divider->position) > DIFF_MOST_RUNS)
		return error_create(ERROR_USAGE, "a side may have at most %d runs", DIFF_MOST_RUNS);
	size_t standard_inputs = 0;
	VECTOR_FOR_EACH(path, paths)
		standard_inputs += !strcmp(*path, "-");
	return standard_inputs > 1
		       ? error_create(ERROR_USAGE, "only one trace can be standard input")
		       : NULL;
}

static struct symfold_error *run(struct invocation *invocation, void *context)
{
	struct settings *settings = context;
	const trace_paths *paths = &invocation->operands;
	TRY(check_operands(paths, &settings->divider));
	struct view_options *view_options = &invocation->pipeline.options.view;
	settings->diff.fold_percent = view_options->fold_percent;
	view_options->fold_percent = 0;
	settings->gate.skips_exclusive = settings->gated == GATE_ON_INCLUSIVE;
	settings->gate.skips_inclusive = settings->gated == GATE_ON_EXCLUSIVE;

	SCOPED_VALUE(loaded_runs_deinit) struct loaded_runs runs = {0};
	TRY(vector_resize(&runs.loaded, paths->count));
	for (size_t i = 0; i < paths->count; i++) {
		TRY(load_run(invocation, settings, i, &runs.loaded.items[i]));
		TRY(vector_push(&runs.views, runs.loaded.items[i].view));
	}
	struct diff_input input = {runs.views.items, paths->items, settings->divider.position,
				   paths->count};
	return compare(invocation, settings, &input);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "whether a change made it slower, and where; a gate for CI",
	.operands = "BEFORE AFTER | BEFORE... --vs AFTER...",
	.description =
		"Says how the total changed, and compares each function's share of it. With --vs, "
		"each file is one run, and noise is estimated from the differences between runs. "
		"With one run a side, only sampling noise is known. Two builds line up whatever "
		"their addresses, ids and file names. A gate exits 1 if it cannot judge. It needs "
		"counts of samples, so gate on traces or on `symfold folded --weight samples`. The "
		"options from --title on are for --format svg.",
	.example = "symfold diff old-*.data --vs new-*.data --fail-slower 2 --fail-above 2\n"
		   "symfold diff before.data after.data --format svg -o diff.svg",
	.groups = OPTIONS_OF_VIEW | OPTIONS_SOURCES,
	.options = options,
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){.rows = 20,
					     .gate = {.points = -1, .percent = -1},
					     .flame = FLAME_DEFAULTS},
	.run = run,
};
