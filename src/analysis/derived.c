#include "analysis/derived.h"

#include "analysis/alloc.h"
#include "analysis/commit.h"
#include "analysis/heap.h"
#include "analysis/off_cpu.h"
#include "analysis/wall.h"
#include "analysis/woken_by.h"

static const struct derived_event *const derived_events[] = {
	&alloc_derived_event,	&heap_derived_event,	 &wall_derived_event,
	&off_cpu_derived_event, &woken_by_derived_event, &commit_derived_event,
};

const struct derived_event *derived_event_at(size_t index)
{
	return index < ARRAY_LENGTH(derived_events) ? derived_events[index] : NULL;
}

const struct derived_event *derived_event_find(struct bytes name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(derived_events); i++) {
		if (bytes_is(name, derived_events[i]->type.name))
			return derived_events[i];
	}
	return NULL;
}

const struct event_advice *derived_advise_on_waits(const struct trace *trace)
{
	static const struct event_advice advice = {
		"wait", "Record a JVM with `-XX:StartFlightRecording:settings=profile`, or for "
			"`wall` alone with async-profiler's `--wall`. Record any program on Linux "
			"with `symfold record --wall`."};
	// The formats that have advice of their own are those without context switches.
	return trace->advice ? &advice : NULL;
}
