#include "cli/command.h"
#include "cli/terminal.h"
#include "write/summary.h"

struct settings {
	unsigned rows;
};

static const struct option options[] = {
	{"rows", "N", "processes and events that text lists (40; 0 is all)", option_unsigned,
	 offsetof(struct settings, rows), 'n'},
	{0},
};

static struct symfold_error *run(struct invocation *invocation, void *settings)
{
	struct symbolizer *symbolizer;
	TRY(pipeline_symbolizer(&invocation->pipeline, &symbolizer));
	SCOPED_VALUE(summary_deinit) struct summary summary;
	summary_init(&summary, symbolizer);
	summary.keep_idle = invocation->pipeline.options.keep_idle;
	summary.managed_only = invocation->pipeline.options.managed_only;
	TRY(pipeline_analyze(&invocation->pipeline, &invocation->operands, &summary.analysis));
	terminal_clear_progress();

	SCOPED(report_destroy) struct report *report = NULL;
	TRY(report_create(invocation->output, invocation->format, &report));
	summary_write(&summary, ((struct settings *)settings)->rows, report);
	return report_finish(report);
}

const struct command info_command = {
	.name = "info",
	.summary = "what a trace holds: duration, processes, events and losses",
	.description = "Describes a trace: its format, machine, start and end, losses, the events "
		       "that --event can choose, the processes, and the count of each event. "
		       "Where stacks must be unwound, it counts those that end early, by cause. "
		       "Process, thread and time options narrow the counts.",
	.example = "symfold info perf.data\nsymfold info trace.etl.zip --process app",
	.groups = OPTIONS_OF_REPORT,
	.options = options,
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){.rows = 40},
	.run = run,
};
