#include "write/folded.h"
#include "cli/command.h"

static struct symfold_error *run(struct invocation *invocation, void *settings)
{
	SCOPED_VALUE(loaded_view_deinit) struct loaded_view loaded = {0};
	TRY(invocation_load_view(invocation, LOAD_NAMES_ONLY, &loaded));
	return folded_write(loaded.view, &invocation->monitor, invocation->output);
}

const struct command folded_command = {
	.name = "folded",
	.summary = "folded stacks, one line for each distinct stack",
	.description =
		"Writes `root;...;leaf WEIGHT` lines in byte order, with equal stacks summed. "
		"Flame graph tools read them, and so does symfold.",
	.example = "symfold folded perf.data -o app.folded",
	.groups = OPTIONS_OF_VIEW,
	.run = run,
};
