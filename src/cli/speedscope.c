#include "write/speedscope.h"
#include "cli/command.h"

struct settings {
	bool merged;
};

static const struct option options[] = {
	{"merged", NULL, "one profile of all threads, summed by stack: a far smaller file",
	 option_flag, offsetof(struct settings, merged)},
	{0},
};

static struct symfold_error *run(struct invocation *invocation, void *context)
{
	const struct settings *settings = context;
	SCOPED_VALUE(loaded_view_deinit) struct loaded_view loaded = {0};
	TRY(invocation_load_view(invocation, settings->merged ? 0 : LOAD_SAMPLES, &loaded));
	return speedscope_write(loaded.view, settings->merged, &invocation->monitor,
				invocation->output);
}

const struct command speedscope_command = {
	.name = "speedscope",
	.summary = "a profile for speedscope",
	.description = "Writes speedscope's JSON, with one profile for each thread, the busiest "
		       "first, and its samples in time order.",
	.example = "symfold speedscope perf.data -o app.speedscope.json",
	.groups = OPTIONS_OF_VIEW,
	.options = options,
	.settings_size = sizeof(struct settings),
	.run = run,
};
