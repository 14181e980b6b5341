#include "pipeline/event_choice.h"

#include "base/text.h"
#include "pipeline/notes.h"
#include "profile/event_name.h"

void event_choice_deinit(struct event_choice *choice)
{
	VECTOR_FOR_EACH(running, &choice->derivations)
		running->derivation->destroy(running->derivation);
	vector_deinit(&choice->derivations);
	vector_deinit(&choice->types);
}

static struct symfold_error *start_derivation(struct event_choice *choice,
					      const struct derived_event *event,
					      struct derivation_setup setup)
{
	VECTOR_FOR_EACH(running, &choice->derivations) {
		if (running->event == event)
			return NULL;
	}
	struct replay *replay = choice->collector->replay;
	setup.trace = replay->trace;
	setup.processes = &replay->processes;
	setup.samples = &choice->collector->sink;
	setup.collector = choice->collector;
	struct event_type type = event->type;
	type.sampled = !event->may_be_recorded;
	TRY(trace_add_type(replay->trace, type, &setup.type));

	struct running_derivation running = {.event = event};
	TRY(vector_reserve(&choice->derivations, 1));
	TRY(event->create(&setup, &running.derivation));
	choice->derivations.items[choice->derivations.count++] = running;
	return replay_add_listener(replay, &running.derivation->sink);
}

static bool can_derive(const struct reader *reader, const struct derived_event *event)
{
	return event && (!reader->gives_sums || (reader->measures_waits && event->follows_waits));
}

struct symfold_error *event_choice_start(struct event_choice *choice, const struct reader *reader,
					 const struct derivation_setup *setup)
{
	struct bytes rest = bytes_of_string(choice->wanted);
	bool wants_recorded = !rest.size || reader->gives_sums;
	while (rest.size) {
		struct bytes name = text_split(&rest, choice->takes_list ? ',' : '\0');
		const struct derived_event *event = derived_event_find(name);
		wants_recorded |= !event;
		if (can_derive(reader, event))
			TRY(start_derivation(choice, event, *setup));
	}
	struct collector *collector = choice->collector;
	return wants_recorded ? replay_add_listener(collector->replay, &collector->sink) : NULL;
}

// An exact name wins over a loose one, and then an event with samples over one without.
static uint32_t find_type(const struct collector *collector, struct bytes wanted)
{
	uint32_t best = NO_ID;
	unsigned best_rank = 0;
	for (uint32_t id = 0; id < collector->trace->types.count; id++) {
		const char *name = collector->trace->types.items[id].name;
		unsigned rank = 1 + (collector_type_samples(collector, id) > 0) +
				2 * bytes_is(wanted, name);
		if (rank > best_rank && event_name_matches(name, wanted)) {
			best = id;
			best_rank = rank;
		}
	}
	return best;
}

// Takes the next name off the list. It is the longest that some event has, commas and all.
static struct symfold_error *take_type(struct event_choice *choice, struct bytes *list)
{
	const struct collector *collector = choice->collector;
	struct bytes name = *list;
	uint32_t type;
	while ((type = find_type(collector, name)) == NO_ID && choice->takes_list &&
	       event_name_drop_last(name).size)
		name = event_name_drop_last(name);
	bool is_alone = name.size == strlen(choice->wanted);
	*list = bytes_skip(*list, MIN_OF(name.size + 1, list->size));

	const struct derived_event *derived = derived_event_find(name);
	struct bytes others = name, first = text_split(&others, ',');
	if (type == NO_ID && others.size &&
	    (derived_event_find(first) || find_type(collector, first) != NO_ID))
		return error_create(
			ERROR_NOT_FOUND,
			"%s: no event is called '%.*s'; only `symfold top` shows several events side by side",
			collector->trace->name, BYTES_FORMAT(name));
	if (type == NO_ID && !(derived && is_alone))
		return notes_refuse_event(collector, name);
	VECTOR_FOR_EACH(earlier, &choice->types) {
		if (*earlier == type)
			return error_create(ERROR_USAGE, "--event names %s twice",
					    collector->trace->types.items[type].name);
	}
	bool has_samples = collector_type_samples(collector, type);
	const struct event_advice *advice =
		derived && derived->advise ? derived->advise(collector->trace) : NULL;
	if (!has_samples && advice)
		monitor_warn(collector->trace->monitor, "%s: the trace has no %s events. %s",
			     collector->trace->name, advice->name, advice->advice);
	else if (!has_samples && derived)
		monitor_warn(collector->trace->monitor, "%s: %s", collector->trace->name,
			     derived->missing);
	else if (!has_samples)
		monitor_warn(collector->trace->monitor, "%s: no samples of %.*s",
			     collector->trace->name, BYTES_FORMAT(name));
	return has_samples || !is_alone ? vector_push(&choice->types, type) : NULL;
}

struct symfold_error *event_choice_finish(struct event_choice *choice)
{
	VECTOR_FOR_EACH(running, &choice->derivations) {
		if (running->derivation->finish)
			TRY(running->derivation->finish(running->derivation));
	}
	// What they hold is of no more use, and naming needs the memory.
	event_choice_deinit(choice);

	const struct collector *collector = choice->collector;
	if (!choice->wanted)
		return collector->default_type == NO_ID
			       ? notes_on_no_samples(collector)
			       : vector_push(&choice->types, collector->default_type);
	struct bytes list = bytes_of_string(choice->wanted);
	do
		TRY(take_type(choice, &list));
	while (list.size);
	return NULL;
}
