#include "write/top.h"
#include "cli/command.h"
#include "cli/function_choice.h"
#include "pipeline/notes.h"
#include "pipeline/option_lists.h"
#include "query/preset.h"

struct settings {
	unsigned rows;
	struct totals_options totals;
	const char *function;
	bool when;
};

static const struct option options[] = {
	{"rows", "N", "how many to show (20; 0 is all)", option_unsigned,
	 offsetof(struct settings, rows), 'n'},
	{"inclusive", NULL, "sort by weight with callees, not by own weight", option_flag,
	 offsetof(struct settings, totals.by_inclusive)},
	{"by", TOTALS_KEY_CHOICES, "what to sum by", option_totals_key,
	 offsetof(struct settings, totals)},
	{"function", "NAME", "count only this function, as in --by line --function main",
	 option_text, offsetof(struct settings, function)},
	{"when", NULL, "add a histogram of when each one ran", option_flag,
	 offsetof(struct settings, when)},
	{0},
};

// Every wait ends in the same few functions of the system, which tell nothing of its cause.
static bool waits_in_system_code(const struct view *view)
{
	uint64_t weight = 0;
	if (view->quantity != QUANTITY_OFF_CPU_TIME)
		return false;
	VECTOR_FOR_EACH(row, &view->rows) {
		struct stack stack = stack_table_get(view->stacks, row->stack);
		const struct frame *leaf =
			stack.depth ? &view->frames[stack.frames[stack.depth - 1]] : NULL;
		if (!row->column && leaf && !(leaf->flags & FRAME_MARKER) &&
		    !preset_is_own_code(view, leaf))
			weight += row->weight;
	}
	return weight > view->total / 2;
}

static struct symfold_error *run(struct invocation *invocation, void *context)
{
	struct settings *settings = context;
	if (settings->function && settings->totals.by >= BY_THREAD)
		return error_create(
			ERROR_USAGE,
			"--function does not go with --by thread, process or label; use --include");
	SCOPED_VALUE(loaded_view_deinit) struct loaded_view loaded = {0};
	unsigned flags = LOAD_SEVERAL_EVENTS | (settings->when ? LOAD_SAMPLES : 0) |
			 (settings->totals.by == BY_LINE ? 0 : LOAD_NAMES_ONLY);
	TRY(invocation_load_view(invocation, flags, &loaded));
	if (settings->totals.by == BY_LINE)
		TRY(notes_on_missing_lines(loaded.view, &invocation->monitor));
	if (settings->when && loaded.view->rows.count && !loaded.profile->samples.count)
		monitor_note(&invocation->monitor, "--when needs times, and this input has none");
	if (settings->totals.by < BY_THREAD && !settings->totals.by_inclusive &&
	    !settings->function && waits_in_system_code(loaded.view))
		monitor_note(
			&invocation->monitor,
			"waits end in the kernel or a system library; add --preset no-system to rank by where the program blocked");
	if (settings->totals.by == BY_LABEL)
		notes_on_missing_label(loaded.view, settings->totals.label, &invocation->monitor);
	SCOPED(free) bool *frames = NULL;
	if (settings->function && *settings->function)
		TRY(function_choice_frames(loaded.view, settings->function, &invocation->monitor,
					   &frames));
	settings->totals.only_frames = frames;
	SCOPED(totals_destroy) struct totals *totals = NULL;
	TRY(totals_create(loaded.view, &settings->totals, &invocation->monitor, &totals));
	return top_write(totals, settings->rows, invocation->format, &invocation->monitor,
			 invocation->output);
}

const struct command top_command = {
	.name = "top",
	.summary = "the hottest functions, modules, lines, threads, processes or labels",
	.description =
		"Exclusive weight is spent in the function itself, and inclusive weight in it "
		"or its callees. A recursive function counts once for each sample. With --event A,B, events stand side by side, sorted by the first.",
	.example =
		"symfold top -n 10 --inclusive perf.data\nsymfold top --event cycles,cache-misses perf.data",
	.groups = OPTIONS_OF_VIEW | OPTIONS_FORMAT,
	.options = options,
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){.rows = 20},
	.run = run,
};
