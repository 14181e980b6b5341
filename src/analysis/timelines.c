#include "analysis/timelines.h"

// The runs that one thread keeps for its next sample. A trace may have no samples at all.
enum { MOST_UNSAMPLED_RUNS = 8192 };

struct unsampled_run {
	struct time_range time;
	uint32_t cpu;
};

struct timeline {
	bool is_observed;
	struct time_range observed;
	// A run or a wait has been given, so nothing is to be learnt of the time before.
	bool has_fixed_start;
	VECTOR(struct unsampled_run) unsampled;
	int64_t unsampled_ns;
	// The gaps between samples since the last run or wait. The next run may cover them.
	VECTOR(struct time_range) gaps;

	bool has_sample;
	uint32_t last_stack, last_cpu;
	int64_t owed_ns; // to the last sample, if its run goes on
};

void timelines_deinit(struct timelines *timelines)
{
	VECTOR_FOR_EACH(line, &timelines->threads) {
		vector_deinit(&line->unsampled);
		vector_deinit(&line->gaps);
	}
	vector_deinit(&timelines->threads);
}

static struct symfold_error *give(struct timelines *timelines, const struct timeline *line,
				  struct timeline_piece piece)
{
	piece.thread = (uint32_t)(line - timelines->threads.items);
	return time_range_length(piece.time) > 0 ? timelines->give(timelines->context, &piece)
						 : NULL;
}

static struct symfold_error *give_stackless(struct timelines *timelines,
					    const struct timeline *line, struct time_range time,
					    enum thread_state state)
{
	return give(timelines, line,
		    (struct timeline_piece){time, .stack = NO_ID, .cpu = NO_ID, .state = state});
}

// A thread that is new is observed from `start_ns`, but not from before its life.
static struct symfold_error *find_line(struct timelines *timelines, uint32_t thread,
				       int64_t start_ns, struct timeline **out)
{
	if (thread >= timelines->threads.count)
		TRY(vector_resize(&timelines->threads, (size_t)thread + 1));
	struct timeline *line = *out = &timelines->threads.items[thread];
	if (!line->is_observed) {
		start_ns = MAX_OF(start_ns, timelines->processes->threads.items[thread].start_ns);
		line->observed = (struct time_range){start_ns, start_ns};
	}
	line->is_observed = true;
	return NULL;
}

// Accounts for the time up to `end_ns`, and gives the part of it that is new.
static struct time_range advance(struct timeline *line, int64_t end_ns)
{
	struct time_range added = {line->observed.end_ns, MAX_OF(line->observed.end_ns, end_ns)};
	line->observed.end_ns = added.end_ns;
	return added;
}

// The thread ran on from its last sample until `end_ns`.
static struct symfold_error *pay_last_sample(struct timelines *timelines, struct timeline *line,
					     int64_t end_ns)
{
	int64_t paid_ns = MIN_OF(line->owed_ns, end_ns - line->observed.end_ns);
	line->owed_ns = 0;
	return give(timelines, line,
		    (struct timeline_piece){advance(line, line->observed.end_ns + paid_ns),
					    .stack = line->last_stack, .cpu = line->last_cpu,
					    .state = THREAD_RUNNING});
}

// The last `length_ns` of the unsampled runs get this stack, and what is older gets none.
static struct symfold_error *give_unsampled(struct timelines *timelines, struct timeline *line,
					    int64_t length_ns, uint32_t stack)
{
	int64_t excess_ns = MAX_OF(line->unsampled_ns - length_ns, 0);
	VECTOR_FOR_EACH(run, &line->unsampled) {
		int64_t cut_ns =
			run->time.start_ns + MIN_OF(excess_ns, time_range_length(run->time));
		excess_ns -= cut_ns - run->time.start_ns;
		struct timeline_piece piece = {{run->time.start_ns, cut_ns},
					       .stack = NO_ID,
					       .cpu = run->cpu,
					       .state = THREAD_RUNNING};
		TRY(give(timelines, line, piece));
		piece.time = (struct time_range){cut_ns, run->time.end_ns};
		piece.stack = stack;
		TRY(give(timelines, line, piece));
	}
	line->unsampled.count = 0;
	line->unsampled_ns = 0;
	return NULL;
}

static struct symfold_error *keep_unsampled(struct timelines *timelines, struct timeline *line,
					    int64_t end_ns, uint32_t cpu)
{
	struct unsampled_run run = {advance(line, end_ns), cpu};
	if (!time_range_length(run.time))
		return NULL;
	if (line->unsampled.count == MOST_UNSAMPLED_RUNS)
		TRY(give_unsampled(timelines, line, 0, NO_ID));
	line->unsampled_ns += time_range_length(run.time);
	return vector_push(&line->unsampled, run);
}

// The thread is known to have run from `running_ns` on.
static struct symfold_error *settle_gaps(struct timelines *timelines, struct timeline *line,
					 int64_t running_ns)
{
	VECTOR_FOR_EACH(gap, &line->gaps)
		TRY(give_stackless(timelines, line, *gap,
				   gap->start_ns >= running_ns ? THREAD_RUNNING
							       : THREAD_STATE_UNKNOWN));
	line->gaps.count = 0;
	line->has_fixed_start = true;
	return NULL;
}

struct symfold_error *timelines_add_run(struct timelines *timelines, struct timeline_piece run)
{
	struct timeline *line;
	TRY(find_line(timelines, run.thread, run.time.start_ns, &line));
	int64_t start_ns =
		MAX_OF(run.time.start_ns, timelines->processes->threads.items[run.thread].start_ns);
	if (!line->has_fixed_start)
		TRY(give_stackless(timelines, line,
				   (struct time_range){start_ns, line->observed.start_ns},
				   THREAD_RUNNING));
	TRY(settle_gaps(timelines, line, start_ns));
	if (start_ns > line->observed.end_ns)
		line->owed_ns = 0;
	TRY(give_stackless(timelines, line, advance(line, start_ns), THREAD_STATE_UNKNOWN));
	TRY(pay_last_sample(timelines, line, run.time.end_ns));
	return keep_unsampled(timelines, line, run.time.end_ns, run.cpu);
}

struct symfold_error *timelines_add_wait(struct timelines *timelines, struct timeline_piece wait)
{
	struct timeline *line;
	TRY(find_line(timelines, wait.thread, wait.time.start_ns, &line));
	TRY(settle_gaps(timelines, line, INT64_MAX));
	TRY(pay_last_sample(timelines, line, wait.time.start_ns));
	TRY(give_stackless(timelines, line, advance(line, wait.time.start_ns),
			   THREAD_STATE_UNKNOWN));
	wait.time = advance(line, wait.time.end_ns);
	return give(timelines, line, wait);
}

struct symfold_error *timelines_add_sample(struct timelines *timelines,
					   const struct timeline_sample *sample)
{
	struct timeline *line;
	int64_t period_start_ns = MAX_OF(sample->time_ns - sample->period_ns, 0);
	TRY(find_line(timelines, sample->thread, period_start_ns, &line));
	TRY(pay_last_sample(timelines, line, sample->time_ns));
	if (sample->time_ns - line->observed.end_ns > sample->reach_ns) {
		TRY(give_unsampled(timelines, line, 0, NO_ID));
		TRY(vector_push(&line->gaps, advance(line, period_start_ns)));
	}
	TRY(keep_unsampled(timelines, line, sample->time_ns, sample->cpu));
	line->has_sample = true;
	line->last_stack = sample->stack;
	line->last_cpu = sample->cpu;
	line->owed_ns = MAX_OF(sample->period_ns - line->unsampled_ns, 0);
	return give_unsampled(timelines, line, sample->reach_ns, sample->stack);
}

int64_t timelines_since_sample(const struct timelines *timelines, uint32_t thread, int64_t time_ns)
{
	if (thread >= timelines->threads.count || !timelines->threads.items[thread].has_sample)
		return 0;
	const struct timeline *line = &timelines->threads.items[thread];
	return line->unsampled_ns + MAX_OF(time_ns - line->observed.end_ns, 0);
}

struct symfold_error *timelines_finish(struct timelines *timelines)
{
	const struct process_table *processes = timelines->processes;
	for (uint32_t thread = 0; thread < timelines->threads.count; thread++) {
		struct timeline *line = &timelines->threads.items[thread];
		TRY(settle_gaps(timelines, line, INT64_MAX));
		TRY(pay_last_sample(timelines, line,
				    MIN_OF(processes->trace->duration_ns,
					   processes->threads.items[thread].end_ns)));
		TRY(give_unsampled(timelines, line, 0, NO_ID));
	}
	return NULL;
}
