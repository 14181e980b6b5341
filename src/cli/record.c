#include <inttypes.h>
#include <limits.h>
#include <signal.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/record_summary.h"
#include "cli/signals.h"
#include "record/recorder.h"

enum { NOTED_KERNEL_PERCENT = 10 };

extern const struct command serve_command;

struct settings {
	struct record_options recording;
	unsigned pid;
	bool serve;
};

static struct symfold_error *parse_positive(const struct option *option, const char *value,
					    void *field)
{
	TRY(option_unsigned(option, value, field));
	return *(unsigned *)field && *(unsigned *)field <= INT_MAX
		       ? NULL
		       : error_create(ERROR_USAGE, "%s is not from 1 to %d", value, INT_MAX);
}

static struct symfold_error *parse_duration(const struct option *option, const char *value,
					    void *field)
{
	// A bare number is seconds here, where other options take milliseconds.
	SCOPED_VALUE(buffer_deinit) struct buffer time = {0};
	buffer_printf(&time, "%s%s", value, value[strspn(value, "0123456789.")] ? "" : "s");
	TRY(buffer_check(&time));
	SCOPED(error_destroy)
	struct symfold_error *err = option_milliseconds(option, buffer_string(&time), field);
	if (!err && *(int64_t *)field >= MILLISECOND_NS)
		return NULL;
	return error_create(
		ERROR_USAGE,
		"'%s' is not a number of seconds, or a time such as 500ms or 2min, of at "
		"least 1ms",
		value);
}

#define FIELD(member) offsetof(struct settings, member)

static const struct option options[] = {
	{"output", "FILE", "the file to write (perf.data); an earlier one becomes FILE.old",
	 option_text, FIELD(recording.path), 'o'},
	{"frequency", "HZ", "samples for each second of CPU time (999)", parse_positive,
	 FIELD(recording.events.frequency_hz), 'F'},
	{"event", "EVENT", "what to sample (cycles, or else cpu-clock); may be repeated",
	 option_text_list, FIELD(recording.events.names), 'e'},
	{"wall", NULL, "also record waits, for --event wall and woken-by", option_flag,
	 FIELD(recording.events.wall)},
	{"pid", "PID", "record this running process instead of a command", parse_positive,
	 FIELD(pid), 'p'},
	{"duration", "SECONDS", "with -p, stop after this long; 500ms or 2min will do too",
	 parse_duration, FIELD(recording.duration_ns)},
	{"no-jit-names", NULL, "do not set the variables that make runtimes name their code",
	 option_flag, FIELD(recording.leaves_environment)},
	{"serve", NULL, "open the viewer afterwards", option_flag, FIELD(serve)},
	{0},
};

static struct symfold_error *check_target(const struct invocation *invocation,
					  const struct settings *settings)
{
	if (!invocation->operands.count == !settings->pid)
		return error_create(ERROR_USAGE,
				    settings->pid
					    ? "give either a command or -p, not both"
					    : "give a command, as in `symfold record -- ./app`, "
					      "or a running process with -p PID");
	if (settings->recording.duration_ns && !settings->pid)
		return error_create(ERROR_USAGE, "--duration goes with -p; to limit a command, use "
						 "`symfold record -- timeout SECONDS COMMAND`");
	return NULL;
}

// Sees the file as it is read, to complete what it says about its binaries.
struct voucher {
	struct analysis analysis;
	struct recording *recording;
	struct pipeline *pipeline;
};

static struct symfold_error *vouch(struct analysis *analysis)
{
	struct voucher *voucher = SINK_OWNER(analysis, struct voucher, analysis);
	struct symbolizer *symbolizer;
	TRY(pipeline_symbolizer(voucher->pipeline, &symbolizer));
	return recording_vouch(voucher->recording, analysis->trace, symbolizer);
}

// Reads the file as `fetch` does, so that the cache gets all that its names need.
static struct symfold_error *load_and_keep(struct invocation *invocation,
					   struct recording *recording, struct profile **out)
{
	struct pipeline *pipeline = &invocation->pipeline;
	struct voucher voucher = {{.end = vouch}, recording, pipeline};
	unsigned flags = LOAD_EVERYTHING | LOAD_NO_LINES;
	pipeline->options.symbols.origin = CACHE_ORIGIN_RECORD;
	pipeline->options.symbols.store = !pipeline->options.symbols.no_symbols;
	pipeline->companion = pipeline->options.symbols.store ? &voucher.analysis : NULL;
	SCOPED(error_destroy)
	struct symfold_error *err = pipeline_load(pipeline, &invocation->operands, flags, out);
	pipeline->companion = NULL;
	if (!err && pipeline->options.symbols.store)
		recording_note_names_kept(recording);
	if (!err || error_is_fatal(err))
		return TAKE(err);
	monitor_warn(&invocation->monitor, "the names may not outlast a rebuild: %s",
		     error_message(err));
	symbolizer_destroy(TAKE(pipeline->symbolizer));
	pipeline->options.symbols.store = false;
	return pipeline_load(pipeline, &invocation->operands, flags, out);
}

static void note_outcome(struct monitor *monitor, const struct record_options *recording,
			 const struct record_outcome *outcome)
{
	if (outcome->fatal_signal && outcome->fatal_signal != outcome->ending_signal)
		monitor_note(monitor, "%s was killed by signal %d (%s)", recording->command[0],
			     outcome->fatal_signal, strsignal(outcome->fatal_signal));
	monitor_note(monitor, "wrote %" PRIu64 " samples to %s (%s)", outcome->sample_count,
		     recording->path, text_of_size(outcome->file_bytes).string);
	if (100 * outcome->hidden_kernel_share >= NOTED_KERNEL_PERCENT)
		monitor_note(
			monitor,
			"%.0f%% of the CPU time was spent in the kernel and has no samples; to "
			"see it, run `sudo sysctl kernel.perf_event_paranoid=1`",
			100 * outcome->hidden_kernel_share);
	if (!outcome->sample_count)
		monitor_warn(monitor,
			     "no sample was taken: the program ran too briefly, or only waited, or "
			     "is set-user-ID; -F samples more often, and --wall records waits");
}

static struct symfold_error *serve(struct invocation *invocation)
{
	SCOPED(free) char *defaults = NULL;
	TRY(ALLOCATE(defaults, serve_command.settings_size));
	if (serve_command.defaults)
		memcpy(defaults, serve_command.defaults, serve_command.settings_size);
	return serve_command.run(invocation, defaults);
}

static struct symfold_error *record_and_summarize(struct invocation *invocation,
						  const struct settings *settings,
						  struct record_outcome *outcome)
{
	SCOPED(recording_destroy) struct recording *recording = NULL;
	TRY(record(&settings->recording, &invocation->monitor, outcome, &recording));
	signals_catch(&invocation->monitor);
	note_outcome(&invocation->monitor, &settings->recording, outcome);
	invocation->operands.count = 0;
	TRY(vector_push(&invocation->operands, settings->recording.path));
	if (!outcome->sample_count)
		return NULL;
	SCOPED_VALUE(loaded_view_deinit) struct loaded_view loaded = {0};
	TRY(load_and_keep(invocation, recording, &loaded.profile));
	if (invocation->quiet)
		return NULL;
	return record_summary_print(invocation, &settings->recording, !settings->serve, &loaded);
}

static struct symfold_error *run(struct invocation *invocation, void *context)
{
	struct settings *settings = context;
	TRY(check_target(invocation, settings));
	SCOPED_VALUE(vector_deinit) VECTOR(char *) command = {0};
	VECTOR_FOR_EACH(word, &invocation->operands)
		TRY(vector_push(&command, (char *)*word));
	TRY(vector_push(&command, NULL));
	settings->recording.command = command.items;
	settings->recording.pid = (pid_t)settings->pid;
	settings->recording.symbols = &invocation->pipeline.options.symbols;

	struct record_outcome outcome = {0};
	struct symfold_error *err = record_and_summarize(invocation, settings, &outcome);
	invocation->status_of_child = outcome.exit_status;
	if (!err && settings->serve)
		return serve(invocation);
	// A shell leaves a loop on Ctrl-C only if the program that it waits for dies of the signal.
	if (outcome.fatal_signal && outcome.fatal_signal == outcome.ending_signal && !err)
		signals_die_at_exit(outcome.fatal_signal);
	return err;
}

static void deinit(void *context)
{
	struct settings *settings = context;
	vector_deinit(&settings->recording.events.names);
}

const struct command record_command = {
	.name = "record",
	.summary = "run a command, or attach to a process, and record where its time goes",
	.operands = "(-- COMMAND... | -p PID)",
	.description =
		"Samples the command with all its threads and children, and writes a perf.data file. "
		"It needs no perf, no root and no frame pointers. The binaries that ran are kept in "
		"the cache, so the names outlast a rebuild. Node.js, Python, .NET and Java are asked "
		"to name their code. The hottest functions are printed at the end, on standard "
		"error, and the exit status is the command's.",
	.example = "symfold record -- ./app input.txt\n"
		   "symfold record --wall --serve -- make -j8\n"
		   "symfold record -p 1234 --duration 10",
	.groups = OPTIONS_SYMBOLS,
	.runs_operands = true,
	.options = options,
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){.recording.path = RECORD_DEFAULT_PATH},
	.deinit = deinit,
	.run = run,
};
