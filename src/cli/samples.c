#include "write/samples.h"
#include "cli/command.h"

static struct symfold_error *run(struct invocation *invocation, void *settings)
{
	SCOPED_VALUE(loaded_view_deinit) struct loaded_view loaded = {0};
	TRY(invocation_load_view(invocation, LOAD_SAMPLES, &loaded));
	if (loaded.profile->rows.count && !loaded.profile->samples.count)
		return error_create(
			ERROR_UNSUPPORTED,
			"%s: summed stacks have no single samples; use `symfold folded`",
			invocation->operands.count > 1 ? "one of the traces"
						       : invocation->operands.items[0]);
	return samples_write(loaded.view, invocation->format, invocation->output);
}

const struct command samples_command = {
	.name = "samples",
	.summary = "each sample, with its time, thread, weight and frames",
	.description =
		"Lists the samples in time order, each with its frames, leaf first. A caller's "
		"offset is the one that was looked up: inside its call instruction. CSV has "
		"a row for each frame.",
	.example = "symfold samples perf.data --start 100 --end 101",
	.groups = OPTIONS_OF_VIEW | OPTIONS_FORMAT,
	.run = run,
};
