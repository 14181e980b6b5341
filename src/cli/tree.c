#include "write/tree.h"
#include "cli/command.h"
#include "write/folded.h"

// What text is pruned to, unless the user says otherwise.
enum { READABLE_PERCENT = 1, READABLE_DEPTH = 60, READABLE_NODES = 150 };
enum { FORMAT_FOLDED = REPORT_JSON + 1 };

struct settings {
	unsigned format; // a report_format, or FORMAT_FOLDED
	bool invert, inclusive, no_when;
	unsigned depth;	      // NO_ID if not given
	double least_percent; // negative if not given
};

static const struct option options[] = {
	{"format", "text|csv|json|folded", "the form of the output (text)", option_choice,
	 offsetof(struct settings, format)},
	{"invert", NULL, "start from where the weight was spent, and go up to the callers",
	 option_flag, offsetof(struct settings, invert)},
	{"depth", "N", "show N levels (60 in text, else all; 0 is all)", option_unsigned,
	 offsetof(struct settings, depth)},
	{"min-percent", "N",
	 "leave out nodes under N% (in text 1, or more to fit 150 lines; else 0)", option_percent,
	 offsetof(struct settings, least_percent)},
	{"inclusive", NULL, "with --format folded, write inclusive weights", option_flag,
	 offsetof(struct settings, inclusive)},
	{"no-when", NULL, "leave out the histogram and the first and last times", option_flag,
	 offsetof(struct settings, no_when)},
	{0},
};

static struct call_tree_options choose_pruning(const struct settings *settings)
{
	struct call_tree_options pruning = {.heaviest_first = settings->format != FORMAT_FOLDED};
	bool is_text = settings->format == REPORT_TEXT;
	if (settings->depth != NO_ID)
		pruning.most_depth = settings->depth;
	else if (is_text)
		pruning.most_depth = READABLE_DEPTH;
	if (settings->least_percent >= 0) {
		pruning.least_share = settings->least_percent / 100;
	} else if (is_text) {
		pruning.least_share = READABLE_PERCENT / 100.0;
		// Someone who asks for more depth expects more lines.
		pruning.most_nodes = settings->depth == NO_ID ? READABLE_NODES : 0;
	}
	return pruning;
}

static struct symfold_error *run(struct invocation *invocation, void *context)
{
	const struct settings *settings = context;
	struct monitor *monitor = &invocation->monitor;
	bool is_folded = settings->format == FORMAT_FOLDED;
	SCOPED_VALUE(loaded_view_deinit) struct loaded_view loaded = {0};
	TRY(invocation_load_view(
		invocation, LOAD_NAMES_ONLY | (is_folded || settings->no_when ? 0 : LOAD_SAMPLES),
		&loaded));
	SCOPED(stack_list_destroy) struct stack_list *list = NULL;
	TRY(stack_list_create(loaded.view, &(struct stack_list_options){.invert = settings->invert},
			      monitor, &list));
	SCOPED(call_tree_destroy) struct call_tree *tree = NULL;
	struct call_tree_options pruning = choose_pruning(settings);
	TRY(call_tree_create(list, &pruning, monitor, &tree));
	if (is_folded)
		return folded_write_tree(tree, settings->inclusive, monitor, invocation->output);
	return tree_write(tree, (struct tree_style){settings->format, settings->invert}, monitor,
			  invocation->output);
}

const struct command tree_command = {
	.name = "tree",
	.summary = "the call tree, top down or inverted",
	.description =
		"Each node has its inclusive and exclusive weight and, if the trace has times, a "
		"histogram of when it ran. Text is pruned to what a person can read; the other "
		"formats give the whole tree.",
	.example = "symfold tree --invert --depth 4 perf.data",
	.groups = OPTIONS_OF_VIEW,
	.options = options,
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){.depth = NO_ID, .least_percent = -1},
	.run = run,
};
