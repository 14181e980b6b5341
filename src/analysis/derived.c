#include "analysis/derived.h"

#include "analysis/alloc.h"
#include "analysis/commit.h"
#include "analysis/heap.h"
#include "analysis/off_cpu.h"

static const struct derived_event *const derived_events[] = {
	&alloc_derived_event,
	&heap_derived_event,
	&off_cpu_derived_event,
	&commit_derived_event,
	NULL,
};

const struct derived_event *derived_event_at(size_t index)
{
	return index < ARRAY_LENGTH(derived_events) ? derived_events[index] : NULL;
}

const struct derived_event *derived_event_find(const char *name)
{
	const struct derived_event *const *event = derived_events;
	while (*event && strcmp((*event)->type.name, name))
		event++;
	return *event;
}
