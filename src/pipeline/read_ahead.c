#include "pipeline/read_ahead.h"

#include <sys/stat.h>

#include "base/held_monitor.h"
#include "base/lookahead.h"

// A larger trace keeps the cores busy by itself, and several would take much memory.
enum { MOST_FILE_BYTES = 32 << 20, SLOTS_PER_JOB = 3 };

// A trace that has been read, and waits for its turn.
struct early_trace {
	const struct runner *runner;
	struct held_monitor held;
	struct source source;
	void *state;
};

struct slot {
	const char *path;
	struct early_trace *trace; // NULL if the attempt failed
};

struct runner {
	const struct read_ahead *plan;
	unsigned jobs_per_trace;
	VECTOR(struct slot) slots;
	struct lookahead *lookahead;
	atomic_bool is_abandoned;
	size_t submitted, finished; // counts of paths
};

static void early_trace_destroy(struct early_trace *trace)
{
	if (!trace)
		return;
	if (trace->state)
		trace->runner->plan->destroy(trace->state);
	source_deinit(&trace->source);
	held_monitor_deinit(&trace->held);
	free(trace);
}

DEFINE_SCOPED(early_trace_destroy, struct early_trace)

static void runner_deinit(struct runner *runner)
{
	runner->is_abandoned = true;
	lookahead_destroy(runner->lookahead);
	VECTOR_FOR_EACH(slot, &runner->slots)
		early_trace_destroy(slot->trace);
	vector_deinit(&runner->slots);
}

static bool is_small_file(const char *path)
{
	struct stat status;
	return strcmp(path, "-") && !stat(path, &status) && S_ISREG(status.st_mode) &&
	       status.st_size <= MOST_FILE_BYTES;
}

static struct symfold_error *read_source(void *context, struct source *source)
{
	struct early_trace *trace = context;
	const struct read_ahead *plan = trace->runner->plan;
	if (source->trace->archive || source->reader->same_recording)
		return error_create(ERROR_UNSUPPORTED, "a file may not be one whole recording");
	trace->source = *source;
	*source = (struct source){0};
	TRY(plan->read(plan->context, &trace->source, trace->runner->jobs_per_trace,
		       &trace->state));
	// Many traces may wait, and must not use up the descriptors.
	while (trace->source.inputs.count)
		input_destroy(trace->source.inputs.items[--trace->source.inputs.count]);
	return NULL;
}

static struct symfold_error *attempt(void *context, size_t index)
{
	const struct runner *runner = context;
	struct slot *slot = &runner->slots.items[index];
	if (!is_small_file(slot->path))
		return NULL;
	SCOPED(early_trace_destroy) struct early_trace *trace = NULL;
	TRY(ALLOCATE(trace, 1));
	trace->runner = runner;
	held_monitor_init(&trace->held, runner->plan->monitor, &runner->is_abandoned);
	SCOPED(error_destroy)
	struct symfold_error *err =
		source_visit_all(&(trace_paths){&slot->path, 1}, runner->plan->format,
				 &trace->held.monitor, read_source, trace);
	if (!err && trace->state)
		slot->trace = TAKE(trace);
	return NULL;
}

static struct symfold_error *take_next(struct runner *runner, struct early_trace **out)
{
	const trace_paths *paths = runner->plan->paths;
	uint32_t slot;
	while (runner->submitted < paths->count &&
	       (slot = lookahead_free_slot(runner->lookahead)) != NO_ID) {
		runner->slots.items[slot].path = paths->items[runner->submitted++];
		lookahead_submit(runner->lookahead);
	}
	TRY(lookahead_take(runner->lookahead, &slot));
	*out = TAKE(runner->slots.items[slot].trace);
	return NULL;
}

// Neighbouring paths are visited together, since they may be parts of one recording.
static struct symfold_error *visit_until(struct runner *runner, size_t end)
{
	const struct read_ahead *plan = runner->plan;
	trace_paths paths = {plan->paths->items + runner->finished, end - runner->finished};
	runner->finished = end;
	return source_visit_all(&paths, plan->format, plan->monitor, plan->visit, plan->context);
}

static struct symfold_error *finish(struct runner *runner, size_t index, struct early_trace *trace)
{
	const struct read_ahead *plan = runner->plan;
	TRY(visit_until(runner, index));
	runner->finished++;
	TRY(monitor_progress(plan->monitor, "reading", index, plan->paths->count));
	TRY(held_monitor_release(&trace->held));
	trace->source.trace->monitor = plan->monitor;
	return plan->finish(plan->context, trace->state);
}

// source_visit_all() opens a file before it visits the one before, so that a mistyped name is told
// at once. To keep that order, a trace is finished here only if the next one could be read too.
static struct symfold_error *finish_all(struct runner *runner)
{
	size_t count = runner->plan->paths->count;
	SCOPED(early_trace_destroy) struct early_trace *next = NULL;
	TRY(take_next(runner, &next));
	for (size_t i = 0; i < count; i++) {
		SCOPED(early_trace_destroy) struct early_trace *trace = TAKE(next);
		if (i + 1 < count)
			TRY(take_next(runner, &next));
		if (trace && (next || i + 1 == count))
			TRY(finish(runner, i, trace));
	}
	return visit_until(runner, count);
}

struct symfold_error *read_ahead_run(const struct read_ahead *plan)
{
	SCOPED_VALUE(runner_deinit) struct runner runner = {.plan = plan};
	unsigned jobs = workers_count(plan->jobs);
	if (jobs == 1 || plan->paths->count < 2)
		return visit_until(&runner, plan->paths->count);
	runner.jobs_per_trace = (unsigned)MAX_OF(jobs / plan->paths->count, 1);
	TRY(vector_resize(&runner.slots, SLOTS_PER_JOB * jobs));
	TRY(lookahead_create(jobs, runner.slots.count, attempt, &runner, &runner.lookahead));
	return finish_all(&runner);
}
