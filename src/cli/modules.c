#include "write/modules.h"
#include "cli/command.h"

enum { READABLE_ROWS = 15 };

struct settings {
	unsigned rows; // NO_ID if not given
};

static const struct option options[] = {
	{"rows", "N", "how many to show (15 in text, else all; 0 is all, with every place tried)",
	 option_unsigned, offsetof(struct settings, rows), 'n'},
	{0},
};

static struct symfold_error *run(struct invocation *invocation, void *context)
{
	const struct settings *settings = context;
	unsigned usual_rows = invocation->format == REPORT_TEXT ? READABLE_ROWS : 0;
	SCOPED_VALUE(loaded_view_deinit) struct loaded_view loaded = {0};
	TRY(invocation_load_view(invocation, 0, &loaded));
	return modules_write(loaded.view, settings->rows == NO_ID ? usual_rows : settings->rows,
			     invocation->format, invocation->output);
}

const struct command modules_command = {
	.name = "modules",
	.summary = "weight by module, and where its symbols came from",
	.description =
		"Lists the heaviest modules, each with its weight and identity, and the file "
		"that named it. For a module without names it gives the reason, the places "
		"tried and what to do.",
	.example = "symfold modules perf.data",
	.groups = OPTIONS_OF_VIEW | OPTIONS_FORMAT,
	.options = options,
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){.rows = NO_ID},
	.run = run,
};
