#include "write/modules.h"
#include "cli/command.h"

static struct symfold_error *run(struct invocation *invocation, void *settings)
{
	SCOPED_VALUE(loaded_view_deinit) struct loaded_view loaded = {0};
	TRY(invocation_load_view(invocation, 0, &loaded));
	return modules_write(loaded.view, invocation->format, invocation->output);
}

const struct command modules_command = {
	.name = "modules",
	.summary = "weight by module, and where its symbols came from",
	.description = "Lists each module on the stacks with its weight and identity, and the file "
		       "that named it. For a module without names it gives the reason, the places "
		       "tried and what to do.",
	.example = "symfold modules perf.data",
	.groups = OPTIONS_OF_VIEW | OPTIONS_FORMAT,
	.run = run,
};
