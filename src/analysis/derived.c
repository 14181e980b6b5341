#include "analysis/derived.h"

static const struct derived_event *const derived_events[] = {
	NULL,
};

const struct derived_event *derived_event_find(const char *name)
{
	const struct derived_event *const *event = derived_events;
	while (*event && strcmp((*event)->type.name, name))
		event++;
	return *event;
}
