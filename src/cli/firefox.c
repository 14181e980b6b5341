#include "write/firefox.h"
#include "cli/command.h"

static struct symfold_error *run(struct invocation *invocation, void *settings)
{
	SCOPED_VALUE(activity_deinit) struct activity activity;
	activity_init(&activity, EVENT_BIT(EVENT_COMPILE));
	SCOPED_VALUE(loaded_view_deinit) struct loaded_view loaded = {0};
	invocation->pipeline.companion = &activity.analysis;
	struct symfold_error *err = invocation_load_view(invocation, LOAD_SAMPLES, &loaded);
	invocation->pipeline.companion = NULL;
	TRY(err);
	struct firefox_export export = {
		.view = loaded.view,
		.activity = &activity,
		.selection = &invocation->pipeline.options.view.selection,
		.is_compressed = bytes_ends_with(bytes_of_string(invocation->output_path), ".gz"),
	};
	return firefox_write(&export, &invocation->monitor, invocation->output);
}

const struct command firefox_command = {
	.name = "firefox",
	.summary = "a profile for the Firefox Profiler, to send or to keep",
	.description =
		"Writes the Firefox Profiler's format, already named: threads, times, inlined "
		"calls, source lines and libraries, with collections and compilations as markers. "
		"It is in gzip if the name after -o ends in .gz. symfold reads it back with the "
		"same figures and needs no symbols for that, so it also serves as an archive or a "
		"baseline.",
	.example = "symfold firefox perf.data -o app.json.gz",
	.groups = OPTIONS_OF_VIEW,
	.run = run,
};
