#include "analysis/wall.h"

#include "analysis/native_turns.h"
#include "analysis/thread_time_samples.h"
#include "analysis/timelines.h"
#include "analysis/waits.h"

#define WALL_ADVICE                                                                                \
	"Record with `symfold record --wall` or "                                                  \
	"`perf record --switch-events -e cpu-clock/freq=999/ -e sched:sched_switch -g` on Linux, " \
	"and with `xperf -on PROC_THREAD+LOADER+PROFILE+CSWITCH -stackwalk Profile+CSwitch` or "   \
	"`PerfView /ThreadTime collect` on Windows."

// How many periods of running time a sample may get. Windows samples by the CPU's clock and not
// by the thread's, so a thread that runs in bursts often goes two or three periods without one.
// Measured waits leave out the short ones, so there a long gap may not have been running at all.
enum { REACH_PERIODS = 4, MEASURED_REACH_PERIODS = 2 };
// For samples that do not weigh time. A counter's first samples come in a rush.
enum { LEAST_REACH_NS = 10000000, LONGEST_PERIOD_NS = 1000000000 };

struct wall {
	struct derivation derivation;
	struct waits waits;
	struct timelines timelines;
	struct thread_time_samples thread_time;
	struct native_turns native_turns;
	enum { SOURCE_UNDECIDED, SOURCE_SWITCHES, SOURCE_THREAD_TIME, SOURCE_RECORDED } source;
	// The pieces so far, while the trace may yet show a better source, or none.
	VECTOR(struct timeline_piece) undecided;
	VECTOR(struct placed_sample) untimed_waits;
	bool saw_wait, saw_total, saw_native_sample;
	uint32_t labels_of_state[THREAD_STATE_COUNT];
	uint32_t sampler; // the type whose samples give the runs their stacks, or NO_ID
	int64_t usual_gap_ns;
	uint64_t running_ns;
};

static struct symfold_error *add_piece(struct wall *wall, const struct timeline_piece *piece)
{
	struct placed_sample sample = {
		.type = wall->waits.setup.type,
		.thread = piece->thread,
		.stack = piece->stack,
		.labels = wall->labels_of_state[piece->state],
		.cpu = piece->cpu,
		.time_ns = piece->time.start_ns,
		.weight = (uint64_t)time_range_length(piece->time),
	};
	if (piece->state == THREAD_RUNNING)
		wall->running_ns = saturating_add(wall->running_ns, sample.weight);
	return collector_add_placed(wall->waits.setup.collector, &sample);
}

static struct symfold_error *take_piece(void *context, const struct timeline_piece *piece)
{
	struct wall *wall = context;
	return wall->source == SOURCE_SWITCHES ? add_piece(wall, piece)
					       : vector_push(&wall->undecided, *piece);
}

// Marks the event as sampled by this derivation. Until now, the reader could still have turned out
// to have wall samples of its own.
static struct symfold_error *claim_event(struct wall *wall, bool tells_managed)
{
	struct derivation_setup *setup = &wall->waits.setup;
	for (enum thread_state state = 0; state < THREAD_STATE_COUNT; state++)
		TRY(thread_state_labels(setup->trace, state, &wall->labels_of_state[state]));
	struct event_type type = wall_derived_event.type;
	type.sampled = true;
	type.tells_managed = tells_managed;
	if (tells_managed)
		type.meaning = "running, and waiting or in native code";
	return trace_add_type(setup->trace, type, &setup->type);
}

static struct symfold_error *use_timelines(struct wall *wall)
{
	wall->source = SOURCE_SWITCHES;
	TRY(claim_event(wall, false));
	// Waits that come as totals have no times, so they are what lies in the gaps.
	VECTOR_FOR_EACH(piece, &wall->undecided) {
		if (piece->state != THREAD_STATE_UNKNOWN || !wall->saw_total)
			TRY(add_piece(wall, piece));
	}
	VECTOR_FOR_EACH(wait, &wall->untimed_waits) {
		wait->labels = wall->labels_of_state[THREAD_WAITING];
		TRY(collector_add_placed(wall->waits.setup.collector, wait));
	}
	vector_deinit(&wall->undecided);
	return NULL;
}

// Java's virtual threads go as one thread without an id, so their times overlap.
static bool is_one_thread(const struct wall *wall, uint32_t thread)
{
	return wall->waits.setup.processes->threads.items[thread].tid != NO_ID;
}

static struct symfold_error *take_wait(struct waits *waits, const struct thread_wait *wait)
{
	struct wall *wall = SINK_OWNER(waits, struct wall, waits);
	const struct placed_sample *sample = &wait->sample;
	wall->saw_wait = true;
	wall->saw_total |= sample->is_total;
	if (sample->is_total)
		return vector_push(&wall->untimed_waits, *sample);
	struct timeline_piece piece = {time_range_from(sample->time_ns, sample->weight),
				       sample->thread, sample->stack, sample->cpu, THREAD_WAITING};
	return is_one_thread(wall, piece.thread) ? timelines_add_wait(&wall->timelines, piece)
						 : take_piece(wall, &piece);
}

static struct symfold_error *take_run(void *context, const struct run_on_cpu *run)
{
	struct wall *wall = SINK_OWNER(context, struct wall, waits);
	struct timeline_piece piece = {run->time, run->thread, NO_ID, run->cpu, THREAD_RUNNING};
	return run->idle ? NULL : timelines_add_run(&wall->timelines, piece);
}

// Follows the median of the running time between samples, in small steps.
static int64_t estimate_period(struct wall *wall, uint32_t thread, int64_t time_ns)
{
	int64_t gap_ns = timelines_since_sample(&wall->timelines, thread, time_ns);
	int64_t step_ns = wall->usual_gap_ns / 8 + 1;
	if (!wall->usual_gap_ns)
		wall->usual_gap_ns = MIN_OF(gap_ns, LONGEST_PERIOD_NS);
	else if (gap_ns > wall->usual_gap_ns)
		wall->usual_gap_ns = MIN_OF(wall->usual_gap_ns + step_ns, LONGEST_PERIOD_NS);
	else if (gap_ns)
		wall->usual_gap_ns = MAX_OF(wall->usual_gap_ns - step_ns, gap_ns);
	return wall->usual_gap_ns;
}

static void find_period(struct wall *wall, const struct event *event,
			struct timeline_sample *sample)
{
	const struct trace *trace = wall->waits.setup.trace;
	const struct event_type *type = &trace->types.items[event->type];
	int64_t periods = trace->measures_waits ? MEASURED_REACH_PERIODS : REACH_PERIODS;
	if (type->quantity == QUANTITY_CPU_TIME) {
		sample->period_ns =
			(int64_t)MIN_OF(event->sample.weight, (uint64_t)(INT64_MAX / periods));
		sample->reach_ns = periods * sample->period_ns;
		return;
	}
	sample->period_ns = estimate_period(wall, sample->thread, event->time_ns);
	if (!type->follows_cpu)
		sample->period_ns = MIN_OF(sample->period_ns ?: JDK_PERIOD_NS, JDK_PERIOD_NS);
	sample->reach_ns = MAX_OF(periods * sample->period_ns, LEAST_REACH_NS);
}

static struct symfold_error *take_cpu_sample(struct wall *wall, const struct event *event)
{
	const struct derivation_setup *setup = &wall->waits.setup;
	struct timeline_sample sample = {.time_ns = event->time_ns, .cpu = event->cpu};
	TRY(process_table_thread(setup->processes, event->pid, event->tid, &sample.thread));
	TRY(derivation_place_stack(setup, sample.thread, event, &sample.stack));
	find_period(wall, event, &sample);
	if (is_one_thread(wall, sample.thread))
		return timelines_add_sample(&wall->timelines, &sample);
	struct timeline_piece piece = {time_range_from(event->time_ns, (uint64_t)sample.period_ns),
				       sample.thread, sample.stack, sample.cpu, THREAD_RUNNING};
	return setup->trace->measures_waits ? take_piece(wall, &piece) : NULL;
}

// It has no state, since the JDK cannot tell a call that computes from one that blocks. What a
// measured wait has covered is cut off. Virtual threads have no line of their own to cut it from.
static struct symfold_error *take_native_sample(struct wall *wall, const struct event *event)
{
	const struct derivation_setup *setup = &wall->waits.setup;
	struct timeline_piece piece = {.cpu = event->cpu, .state = THREAD_STATE_UNKNOWN};
	TRY(process_table_thread(setup->processes, event->pid, event->tid, &piece.thread));
	TRY(native_turns_add(&wall->native_turns, piece.thread, event->time_ns, &piece.time));
	if (!is_one_thread(wall, piece.thread))
		return NULL;
	wall->saw_native_sample = true;
	TRY(derivation_place_stack(setup, piece.thread, event, &piece.stack));
	return timelines_add_wait(&wall->timelines, piece);
}

// The JDK's samples are only counted, since it leaves some out, but they are of running threads.
static bool samples_running(const struct trace *trace, const struct event_type *type)
{
	return type->follows_cpu || (trace->measures_waits && !strcmp(type->name, "cpu"));
}

// The first type that fits is taken. A hybrid processor has a counter for each kind of core.
static bool takes_samples_of(struct wall *wall, uint32_t id)
{
	const struct trace *trace = wall->waits.setup.trace;
	const struct event_type *types = trace->types.items;
	if (id == wall->sampler || !samples_running(trace, &types[id]))
		return id == wall->sampler;
	if (wall->sampler == NO_ID)
		wall->sampler = id;
	return id == wall->sampler || (types[id].quantity == QUANTITY_COUNTER &&
				       types[wall->sampler].quantity == QUANTITY_COUNTER);
}

static void leave_to_reader(struct wall *wall)
{
	wall->source = SOURCE_RECORDED;
	wall->derivation.sink = (struct event_sink){.ignores_stacks = true, .takes_sums = true};
	replay_review_listeners(wall->waits.setup.collector->replay);
}

static struct symfold_error *take_sample(struct wall *wall, const struct event *event)
{
	const struct derivation_setup *setup = &wall->waits.setup;
	const struct event_type *type = &setup->trace->types.items[event->type];
	if (event->type == setup->type) {
		leave_to_reader(wall);
		return NULL;
	}
	if (type->quantity == QUANTITY_WALL_TIME && type->tells_managed) {
		if (wall->source == SOURCE_UNDECIDED) {
			wall->source = SOURCE_THREAD_TIME;
			TRY(claim_event(wall, true));
		}
		return wall->source == SOURCE_THREAD_TIME
			       ? thread_time_samples_add(&wall->thread_time, event)
			       : NULL;
	}
	if (type->visits_native_code)
		return take_native_sample(wall, event);
	bool is_wanted = takes_samples_of(wall, event->type) && event->tid && !event->sample.idle &&
			 wall->source != SOURCE_THREAD_TIME;
	return is_wanted ? take_cpu_sample(wall, event) : NULL;
}

static struct symfold_error *consume(struct event_sink *sink, const struct event *event)
{
	struct wall *wall = SINK_OWNER(sink, struct wall, derivation.sink);
	if (event->kind == EVENT_SAMPLE)
		return take_sample(wall, event);
	if (wall->source == SOURCE_THREAD_TIME)
		return NULL;
	if (wall->source == SOURCE_UNDECIDED && event->kind == EVENT_SWITCH &&
	    !wall->waits.setup.trace->measures_waits)
		TRY(use_timelines(wall));
	return waits_apply(&wall->waits, event);
}

static struct symfold_error *finish(struct derivation *derivation)
{
	struct wall *wall = SINK_OWNER(&derivation->sink, struct wall, derivation.sink);
	const struct trace *trace = wall->waits.setup.trace;
	if (wall->source == SOURCE_THREAD_TIME)
		return thread_time_samples_finish(&wall->thread_time);
	if (wall->source == SOURCE_RECORDED ||
	    (wall->source == SOURCE_UNDECIDED && !wall->saw_wait && !wall->saw_native_sample))
		return NULL;
	TRY(waits_finish(&wall->waits));
	TRY(timelines_finish(&wall->timelines));
	if (wall->source == SOURCE_UNDECIDED)
		TRY(use_timelines(wall));
	waits_warn(&wall->waits);
	if (wall->running_ns && wall->sampler == NO_ID)
		monitor_warn(trace->monitor,
			     "%s: it has no CPU samples, so running time is " NO_STACK_FRAME_NAME
			     ". " WALL_ADVICE,
			     trace->name);
	return NULL;
}

static void destroy(struct derivation *derivation)
{
	struct wall *wall = SINK_OWNER(&derivation->sink, struct wall, derivation.sink);
	waits_deinit(&wall->waits);
	timelines_deinit(&wall->timelines);
	thread_time_samples_deinit(&wall->thread_time);
	native_turns_deinit(&wall->native_turns);
	vector_deinit(&wall->undecided);
	vector_deinit(&wall->untimed_waits);
	free(wall);
}

static struct symfold_error *create(const struct derivation_setup *setup, struct derivation **out)
{
	struct wall *wall;
	TRY(ALLOCATE(wall, 1));
	*wall = (struct wall){
		.derivation = {.sink = {.kinds = WAITS_KINDS | EVENT_BIT(EVENT_SAMPLE),
					.consume = consume},
			       .finish = finish,
			       .destroy = destroy},
		.timelines = {setup->processes, wall, take_piece},
		.thread_time = {&wall->waits.setup, wall->labels_of_state},
		.sampler = NO_ID,
	};
	waits_init(&wall->waits, setup, take_wait);
	wall->waits.schedule.ran = take_run;
	*out = &wall->derivation;
	return NULL;
}

const struct derived_event wall_derived_event = {
	.type = {.name = "wall", .quantity = QUANTITY_WALL_TIME, .meaning = "running and waiting"},
	.missing = "it does not tell when its threads waited. " WALL_ADVICE,
	.needs = "context switch",
	.advise = derived_advise_on_waits,
	.follows_waits = true,
	.may_be_recorded = true,
	.create = create,
};
