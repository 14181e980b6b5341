#include "record/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "record/drainer.h"
#include "record/listing.h"
#include "record/target.h"
#include "record/transcriber.h"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_OF_SIGNAL = 128 };

struct recording {
	struct binaries *binaries;
	struct leftovers leftovers;
	struct map sampled_pids;
	bool has_set_runtimes, names_are_kept;
};

// All that is needed only while recording.
struct session {
	const struct record_options *options;
	struct monitor *monitor;
	struct recording *recording;
	struct target target;
	struct event_set events;
	ring_list rings;
	struct counters counters;
	struct backlog backlog;
	struct file_writer writer;
	struct chains *chains;
	struct reused_code reused_code;
	struct drainer drainer;
	struct transcriber transcriber;
	int start_failure; // an errno
};

static void session_deinit(struct session *session)
{
	transcriber_deinit(&session->transcriber);
	reused_code_deinit(&session->reused_code);
	chains_destroy(session->chains);
	file_writer_deinit(&session->writer);
	backlog_deinit(&session->backlog);
	counters_deinit(&session->counters);
	rings_close(&session->rings);
	event_set_deinit(&session->events);
	target_deinit(&session->target);
}

// The command has its process by now, and so keeps the limits that it was given.
static void raise_limits(void)
{
	static const int resources[] = {RLIMIT_MEMLOCK, RLIMIT_NOFILE};
	for (size_t i = 0; i < ARRAY_LENGTH(resources); i++) {
		struct rlimit limit;
		if (!getrlimit(resources[i], &limit))
			setrlimit(resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
	}
}

static struct symfold_error *open_events(struct session *session)
{
	const struct record_options *options = session->options;
	bool attaches = !options->command[0];
	TRY(attaches ? target_prepare_process(&session->target, options->pid, options->duration_ns)
		     : target_prepare_command(&session->target, options->command,
					      !options->leaves_environment));
	raise_limits();
	TRY(event_set_choose(&session->events, &options->events, attaches, session->monitor));
	TRY(rings_open(event_set_wanted_ring_bytes(&session->events), &session->rings));
	event_set_fit_rings(&session->events, session->rings.items[0].size);
	session->counters = (struct counters){.events = &session->events, .rings = &session->rings};
	return attaches ? counters_attach(&session->counters, options->pid)
			: counters_open_for_exec(&session->counters, session->target.pid);
}

// What can be checked is checked before the command starts, and before an earlier file is touched.
static struct symfold_error *prepare(struct session *session)
{
	const struct record_options *options = session->options;
	struct recording *recording = session->recording;
	TRY(open_events(session));
	TRY(binaries_create(options->symbols->cache_directory, session->monitor,
			    &recording->binaries));
	TRY(chains_create(&session->events, options->symbols, recording->binaries,
			  &recording->sampled_pids, session->monitor, &session->chains));
	TRY(file_writer_open(&session->writer, options->path, &session->events, options->command));
	session->transcriber = (struct transcriber){.counters = &session->counters,
						    .backlog = &session->backlog,
						    .binaries = recording->binaries,
						    .chains = session->chains,
						    .writer = &session->writer};
	session->reused_code.layout = session->events.layout;
	if (!options->command[0])
		TRY(reused_code_watch(&session->reused_code, (uint32_t)options->pid, 0));
	session->drainer = (struct drainer){.rings = &session->rings,
					    .counters = &session->counters,
					    .backlog = &session->backlog,
					    .binaries = recording->binaries,
					    .leftovers = &recording->leftovers,
					    .reused_code = &session->reused_code,
					    .stop_fd = session->target.stop_fd};
	return drainer_start(&session->drainer);
}

// A process is listed once the kernel reports its changes, so that none falls in between.
static struct symfold_error *start(struct session *session)
{
	const struct record_options *options = session->options;
	struct record_layout layout = session->events.layout;
	SCOPED_VALUE(buffer_deinit) struct buffer listing = {0};
	TRY(counters_connect(&session->counters));
	if (event_set_samples_kernel(&session->events))
		TRY(listing_add_kernel(layout, &listing));
	if (options->command[0]) {
		errno = session->start_failure = target_release(&session->target);
		if (errno)
			return error_errno("cannot run %s", options->command[0]);
	} else {
		TRY(listing_add_process(layout, options->pid, &listing));
	}
	TRY(target_watch(&session->target));
	TRY(file_writer_publish(&session->writer));
	if (!options->command[0] && !options->duration_ns)
		monitor_note(session->monitor, "recording process %d; Ctrl-C stops",
			     (int)options->pid);
	return transcriber_take_listing(&session->transcriber, &listing);
}

static void report_losses(const struct session *session)
{
	const struct transcriber *transcriber = &session->transcriber;
	size_t ring_bytes = session->rings.items[0].size;
	bool could_be_larger = 2 * ring_bytes <= event_set_wanted_ring_bytes(&session->events);
	if (transcriber->lost_count && could_be_larger)
		monitor_note(
			session->monitor,
			"the kernel's buffers had only %zu KiB for each CPU; to lose no samples, "
			"raise `ulimit -l` or kernel.perf_event_mlock_kb, or lower -F",
			ring_bytes >> 10);
	if (session->drainer.stacks_dropped)
		monitor_warn(session->monitor,
			     "%" PRIu64 " samples have no callers, because unwinding fell too far "
			     "behind; lower -F, or let more wait with SYMFOLD_RECORD_MEGABYTES",
			     session->drainer.stacks_dropped);
	if (transcriber->throttle_count)
		monitor_warn(session->monitor,
			     "the kernel paused the sampling %" PRIu64 " times to keep under "
			     "kernel.perf_event_max_sample_rate, so weights may be low; lower -F",
			     transcriber->throttle_count);
}

static struct symfold_error *run(struct session *session)
{
	struct symfold_error *err =
		prepare(session) ?: start(session) ?: transcriber_run(&session->transcriber);
	target_stop_recording(&session->target);
	SCOPED(error_destroy) struct symfold_error *drain_err = drainer_join(&session->drainer);
	err = err ?: TAKE(drain_err) ?: file_writer_finish(&session->writer);

	const struct target *target = &session->target;
	bool command_goes_on = target->is_command && target->is_watched && !target->has_ended;
	if (command_goes_on && err)
		monitor_warn(session->monitor, "the recording has failed, but %s runs on",
			     session->options->command[0]);
	else if (command_goes_on)
		monitor_note(session->monitor, "%s is finished; waiting for %s to end",
			     session->options->path, session->options->command[0]);
	if (err && session->transcriber.sample_count && file_writer_is_in_place(&session->writer))
		return error_wrap(err,
				  "the recording ends early, and what was written can be read");
	if (!err)
		report_losses(session);
	return err;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static struct record_outcome outcome_of(const struct session *session, bool has_started)
{
	const struct target *target = &session->target;
	struct record_outcome outcome = {.sample_count = session->transcriber.sample_count,
					 .file_bytes = file_writer_size(&session->writer),
					 .ending_signal = target->ending_signal};
	if (session->start_failure)
		outcome.exit_status =
			session->start_failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	if (!target->is_command || !has_started)
		return outcome;
	outcome.fatal_signal = WIFSIGNALED(target->wait_status) ? WTERMSIG(target->wait_status) : 0;
	outcome.exit_status = outcome.fatal_signal ? STATUS_OF_SIGNAL + outcome.fatal_signal
						   : WEXITSTATUS(target->wait_status);
	double kernel = seconds_of(target->usage.ru_stime),
	       user = seconds_of(target->usage.ru_utime);
	// The kernel splits the time by its ticks, which says little of a short run.
	if (!session->events.may_see_kernel && kernel >= 0.05)
		outcome.hidden_kernel_share = kernel / (kernel + user);
	return outcome;
}

struct symfold_error *record(const struct record_options *options, struct monitor *monitor,
			     struct record_outcome *outcome, struct recording **out)
{
	TRY(ALLOCATE(*out, 1));
	if (BYTE_ORDER != LITTLE_ENDIAN)
		return error_create(ERROR_UNSUPPORTED, "recording needs a little-endian machine");
	(*out)->leftovers.began_unix_ns = clock_now_ns(CLOCK_REALTIME);
	(*out)->has_set_runtimes = options->command[0] && !options->leaves_environment;
	SCOPED_VALUE(session_deinit)
	struct session session = {.options = options,
				  .monitor = monitor,
				  .recording = *out,
				  .target = TARGET_INITIALIZER,
				  .backlog = BACKLOG_INITIALIZER};
	struct symfold_error *err = run(&session);
	bool has_started = session.target.is_watched;
	target_wait(&session.target);
	*outcome = outcome_of(&session, has_started);
	return err;
}

struct symfold_error *recording_vouch(struct recording *recording, const struct trace *trace,
				      struct symbolizer *symbolizer)
{
	VECTOR_FOR_EACH(module, &trace->modules) {
		struct identity id;
		uint64_t code_digest;
		if (module->form == FORM_ELF && !module->id.kind &&
		    binaries_identify(recording->binaries, module, &id, &code_digest))
			TRY(symbolizer_vouch(symbolizer, trace, module, &id, code_digest));
	}
	return NULL;
}

void recording_note_names_kept(struct recording *recording)
{
	recording->names_are_kept = true;
}

void recording_destroy(struct recording *recording)
{
	if (!recording)
		return;
	if (recording->has_set_runtimes)
		leftovers_remove(&recording->leftovers, &recording->sampled_pids,
				 recording->names_are_kept);
	leftovers_deinit(&recording->leftovers);
	map_deinit(&recording->sampled_pids);
	binaries_destroy(recording->binaries);
	free(recording);
}
