#include "analysis/woken_by.h"

#include "analysis/waits.h"

#define WAKERS_ADVICE                                                                              \
	"Record as root with `symfold record --wall` or "                                          \
	"`perf record --switch-events -e sched:sched_switch -e sched:sched_waking -g` on Linux, "  \
	"and with `xperf -on PROC_THREAD+LOADER+CSWITCH+DISPATCHER -stackwalk "                    \
	"CSwitch+ReadyThread` or `PerfView /ThreadTime collect` on Windows."
#define OUTSIDE_WAKER_FRAME_NAME "[woken by a timer, interrupt or other process]"

enum { NOTED_PERCENT = 10 };
// Linux can begin to wake a thread that is still on its way off the CPU, which takes at most so
// long. The wait that follows is then a short one.
enum { DEPARTURE_NS = 50000, RACED_WAIT_NS = 1000000 };

struct wakeup {
	enum waker waker;
	uint32_t name, stack; // of a WAKER_THREAD. The name is an id in `trace.strings`
	int64_t time_ns;
	bool is_from_outside; // none was recorded, where that of any recorded thread would be
};

struct woken_by {
	struct derivation derivation;
	struct waits waits;
	VECTOR(struct wakeup) wakeups; // by the thread that was woken
	struct map frame_of_name;
	bool saw_waker;
	uint64_t total_ns, outside_ns;
};

// The name has no id unless there is nothing else, so that it is the same from run to run.
static struct symfold_error *name_thread(const struct derivation_setup *setup, uint32_t index,
					 uint32_t *out)
{
	const struct thread *thread = &setup->processes->threads.items[index];
	*out = thread->name ?: setup->processes->processes.items[thread->process].name;
	if (*out)
		return NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	buffer_printf(&text, "thread %u", thread->tid);
	TRY(buffer_check(&text));
	return string_pool_intern(&setup->trace->strings, buffer_bytes(&text), out);
}

static struct symfold_error *take_wakeup(void *context, uint32_t woken, const struct event *event)
{
	struct woken_by *woken_by = SINK_OWNER(context, struct woken_by, waits);
	const struct derivation_setup *setup = &woken_by->waits.setup;
	struct wakeup wakeup = {event->wakeup.waker, .stack = NO_ID, .time_ns = event->time_ns};
	// The idle thread does nothing of its own, and a thread that has exited has no id.
	if (wakeup.waker == WAKER_THREAD && !event->tid)
		wakeup.waker = WAKER_INTERRUPT;
	else if (wakeup.waker == WAKER_THREAD && event->tid == NO_ID)
		wakeup.waker = WAKER_UNKNOWN;
	woken_by->saw_waker |= wakeup.waker != WAKER_UNKNOWN;
	if (wakeup.waker == WAKER_THREAD && collector_may_keep(setup->collector, woken)) {
		uint32_t waker;
		TRY(process_table_thread(setup->processes, event->pid, event->tid, &waker));
		TRY(name_thread(setup, waker, &wakeup.name));
		TRY(collector_place_stack(setup->collector, setup->type, waker, event,
					  &wakeup.stack));
	}
	if (woken >= woken_by->wakeups.count)
		TRY(vector_resize(&woken_by->wakeups, (size_t)woken + 1));
	woken_by->wakeups.items[woken] = wakeup;
	return NULL;
}

static struct wakeup find_end_of_absence(const struct waits *waits, struct wakeup last,
					 const struct absence *absence)
{
	struct wakeup none = {.stack = NO_ID};
	if (absence->has_ready)
		return absence->was_preempted ? none : last;
	if (!absence->arrival)
		return none;
	// A recording of the whole machine would have had any later wake-up.
	bool sees_all = waits->schedule.follows_cpus;
	if (last.waker && absence->time.start_ns - last.time_ns <= DEPARTURE_NS)
		return sees_all || time_range_length(absence->time) <= RACED_WAIT_NS ? last : none;
	// An earlier wake-up may still be the one, if the departure was held up.
	const struct trace *trace = waits->setup.trace;
	none.is_from_outside =
		trace->records_wakers && !sees_all && !trace->events_lost && !last.waker;
	return none;
}

static struct wakeup take_end(struct woken_by *woken_by, const struct thread_wait *wait)
{
	if (wait->measured) {
		woken_by->saw_waker |= wait->measured->waker != WAKER_UNKNOWN;
		return (struct wakeup){wait->measured->waker, wait->measured->waker_name, NO_ID};
	}
	struct wakeup last = {.stack = NO_ID};
	if (wait->sample.thread < woken_by->wakeups.count) {
		last = woken_by->wakeups.items[wait->sample.thread];
		woken_by->wakeups.items[wait->sample.thread].waker = WAKER_UNKNOWN;
	}
	return find_end_of_absence(&woken_by->waits, last, wait->absence);
}

static struct symfold_error *find_thread_frame(struct woken_by *woken_by, uint32_t name,
					       uint32_t *out)
{
	struct trace *trace = woken_by->waits.setup.trace;
	*out = map_find_id(&woken_by->frame_of_name, name);
	if (*out != NO_ID)
		return NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	buffer_printf(&text, "[woken by %s]", string_pool_text(&trace->strings, name));
	TRY(buffer_check(&text));
	TRY(trace_add_marker(trace, buffer_bytes(&text), out));
	return map_set(&woken_by->frame_of_name, name, *out);
}

// For a wait that no thread is known to have ended.
static const char *describe_end(const struct wakeup *wakeup, const struct absence *absence)
{
	if (wakeup->waker == WAKER_INTERRUPT)
		return "[woken by a timer or interrupt]";
	if (wakeup->waker == WAKER_INTERRUPT_OR_OTHER_CPU)
		return "[woken by a timer, interrupt or other CPU]";
	if (wakeup->is_from_outside)
		return OUTSIDE_WAKER_FRAME_NAME;
	if (absence && absence->was_preempted)
		return "[preempted]";
	return absence && !absence->arrival ? "[still waiting]" : "[waker not recorded]";
}

static struct symfold_error *take_wait(struct waits *waits, const struct thread_wait *wait)
{
	struct woken_by *woken_by = SINK_OWNER(waits, struct woken_by, waits);
	struct wakeup wakeup = take_end(woken_by, wait);
	if (wait->lacks_departure)
		return NULL;
	struct placed_sample sample = wait->sample;
	uint32_t frame;
	woken_by->total_ns = saturating_add(woken_by->total_ns, sample.weight);
	if (wakeup.is_from_outside)
		woken_by->outside_ns = saturating_add(woken_by->outside_ns, sample.weight);
	if (wakeup.waker == WAKER_THREAD)
		TRY(find_thread_frame(woken_by, wakeup.name, &frame));
	else
		TRY(trace_add_marker(waits->setup.trace,
				     bytes_of_string(describe_end(&wakeup, wait->absence)),
				     &frame));
	TRY(collector_join_stacks(waits->setup.collector, sample.stack, frame, wakeup.stack,
				  &sample.stack));
	return collector_add_placed(waits->setup.collector, &sample);
}

static struct symfold_error *consume(struct event_sink *sink, const struct event *event)
{
	return waits_apply(&SINK_OWNER(sink, struct woken_by, derivation.sink)->waits, event);
}

static void warn_of_unknown_wakers(const struct woken_by *woken_by)
{
	const struct trace *trace = woken_by->waits.setup.trace;
	double percent = 100 * (double)woken_by->outside_ns / (double)MAX_OF(woken_by->total_ns, 1);
	const struct event_advice *advice = derived_advise_on_waits(trace);
	if (woken_by->total_ns && !woken_by->saw_waker && !trace->records_wakers)
		monitor_warn(trace->monitor, "%s: it does not tell who woke its threads. %s",
			     trace->name,
			     advice ? "A JVM names a waker only for its monitors." : WAKERS_ADVICE);
	else if (percent > NOTED_PERCENT)
		monitor_note(
			trace->monitor,
			"%s: %.0f%% of its time off the CPU is " OUTSIDE_WAKER_FRAME_NAME
			"; to tell those apart, record the whole machine with `perf record -a`",
			trace->name, percent);
}

static struct symfold_error *finish(struct derivation *derivation)
{
	struct woken_by *woken_by = SINK_OWNER(&derivation->sink, struct woken_by, derivation.sink);
	TRY(waits_finish(&woken_by->waits));
	waits_warn(&woken_by->waits);
	warn_of_unknown_wakers(woken_by);
	return NULL;
}

static void destroy(struct derivation *derivation)
{
	struct woken_by *woken_by = SINK_OWNER(&derivation->sink, struct woken_by, derivation.sink);
	waits_deinit(&woken_by->waits);
	vector_deinit(&woken_by->wakeups);
	map_deinit(&woken_by->frame_of_name);
	free(woken_by);
}

static struct symfold_error *create(const struct derivation_setup *setup, struct derivation **out)
{
	struct woken_by *woken_by;
	TRY(ALLOCATE(woken_by, 1));
	woken_by->derivation = (struct derivation){
		.sink = {.kinds = WAITS_KINDS | EVENT_BIT(EVENT_WAKEUP), .consume = consume},
		.finish = finish,
		.destroy = destroy,
	};
	waits_init(&woken_by->waits, setup, take_wait);
	woken_by->waits.schedule.readied = take_wakeup;
	*out = &woken_by->derivation;
	return NULL;
}

const struct derived_event woken_by_derived_event = {
	.type = {.name = "woken-by", .quantity = QUANTITY_OFF_CPU_TIME},
	.missing = "no thread is seen to wait and be woken. " WAKERS_ADVICE,
	.needs = "context switch",
	.advise = derived_advise_on_waits,
	.follows_waits = true,
	.create = create,
};
