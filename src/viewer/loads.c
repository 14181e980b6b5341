#include "viewer/loads.h"

#include <sys/stat.h>

#include "profile/event_name.h"
#include "viewer/trace_stamp.h"

static void load_destroy(struct load *load)
{
	spelling_deinit(&load->spelling);
	profile_destroy(load->profile);
	messages_deinit(&load->messages);
	activity_deinit(&load->activity);
	free(load);
}
DEFINE_SCOPED(load_destroy, struct load)

void loads_deinit(struct loads *loads)
{
	VECTOR_FOR_EACH(load, &loads->list)
		load_destroy(*load);
	vector_deinit(&loads->list);
	vector_deinit(&loads->stamps);
}

bool loads_can_reread(const struct loads *loads)
{
	VECTOR_FOR_EACH(path, &loads->paths) {
		struct stat status;
		if (!strcmp(*path, "-") || (!stat(*path, &status) && S_ISFIFO(status.st_mode)))
			return false;
	}
	return true;
}

static const struct derived_event *derived_of(const struct request *request)
{
	return derived_event_find(bytes_of_string(request->options.event));
}

static struct selection range_of(const struct request *request)
{
	const struct selection *all = &request->options.view.selection;
	const struct derived_event *derived = derived_of(request);
	if (!derived || !derived->depends_on_range)
		return (struct selection){0};
	return (struct selection){.has_start = all->has_start,
				  .has_end = all->has_end,
				  .start_ns = all->start_ns,
				  .end_ns = all->end_ns};
}

static bool same_range(struct selection a, struct selection b)
{
	return a.has_start == b.has_start && a.has_end == b.has_end && a.start_ns == b.start_ns &&
	       a.end_ns == b.end_ns;
}

// An exact name wins over a loose one.
static uint32_t find_event(const struct profile *profile, const char *wanted)
{
	uint32_t loose = NO_ID;
	for (uint32_t id = 0; id < profile->events.count; id++) {
		const char *name = profile->events.items[id].type.name;
		if (!strcmp(name, wanted))
			return id;
		if (loose == NO_ID && event_name_matches(name, bytes_of_string(wanted)))
			loose = id;
	}
	return loose;
}

// A trace's own samples of that name need no other load. With several traces, some may lack them.
static bool has_recorded(const struct loads *loads, const struct load *load,
			 const struct derived_event *derived)
{
	return derived && derived->may_be_recorded && !load->derived && loads->paths.count == 1 &&
	       find_event(load->profile, derived->type.name) != NO_ID;
}

// `event` is NO_ID if the load lacks it, and no other load would have it.
static struct loaded_event find(const struct loads *loads, const struct request *request)
{
	const char *wanted = request->options.event;
	struct loaded_event found = {.event = NO_ID};
	VECTOR_FOR_EACH(item, &loads->list) {
		const struct load *load = *item;
		if (has_recorded(loads, load, derived_of(request)))
			return (struct loaded_event){load, find_event(load->profile, wanted)};
		if (load->derived != derived_of(request) ||
		    !same_range(load->range, range_of(request)))
			continue;
		if (load->derived || (!wanted && load->has_default_event))
			return (struct loaded_event){load, 0};
		uint32_t event = wanted ? find_event(load->profile, wanted) : NO_ID;
		if (event != NO_ID)
			return (struct loaded_event){load, event};
		if (load->has_default_event)
			found.load = load;
	}
	return found;
}

bool loads_have(const struct loads *loads, const struct request *request)
{
	return find(loads, request).load;
}

// Ranges are endless, so only the latest one's load is kept.
static void drop_ranged_load(struct loads *loads)
{
	VECTOR_FOR_EACH(load, &loads->list) {
		if (selection_limits_time(&(*load)->range)) {
			load_destroy(*load);
			*load = loads->list.items[--loads->list.count];
			return;
		}
	}
}

// The first load takes the stamps, and each later one is held to them.
static struct symfold_error *check_unchanged(struct loads *loads)
{
	for (size_t i = 0; i < loads->paths.count; i++) {
		const char *path = loads->paths.items[i];
		if (i == loads->stamps.count)
			TRY(vector_push(&loads->stamps, trace_stamp(path)));
		else if (loads->has_loaded && loads->stamps.items[i] != trace_stamp(path))
			return error_create(
				ERROR_USAGE,
				"--event: %s was changed or removed after it was loaded, so this event cannot be read from it; start `symfold serve` again to see the new file",
				path);
	}
	return NULL;
}

static struct symfold_error *add_load(struct loads *loads, const struct request *request)
{
	if (loads->list.count && !loads_can_reread(loads))
		return error_create(
			ERROR_USAGE,
			"--event: a pipe cannot be read again; name the event when starting `symfold serve`");
	TRY(check_unchanged(loads));
	SCOPED(load_destroy) struct load *load = NULL;
	TRY(ALLOCATE(load, 1));
	load->derived = derived_of(request);
	load->range = range_of(request);
	if (selection_limits_time(&load->range))
		drop_ranged_load(loads);

	// Only the first load may name any event, or clients could ask for loads without end.
	struct pipeline *pipeline = loads->pipeline;
	struct pipeline_options original = pipeline->options;
	pipeline->options.event =
		load->derived || !loads->list.count ? request->options.event : NULL;
	pipeline->options.view = request->options.view;
	pipeline->options.view.naming = original.view.naming;
	load->has_default_event = !pipeline->options.event;
	activity_init(&load->activity, ACTIVITY_WAIT_KINDS);
	pipeline->companion = &load->activity.analysis;
	messages_collect(&load->messages, pipeline->monitor);
	struct symfold_error *err =
		pipeline_load(pipeline, &loads->paths, LOAD_SAMPLES | LOAD_EVERYTHING | LOAD_CODE,
			      &load->profile);
	messages_stop(&load->messages);
	pipeline->companion = NULL;
	pipeline->options.event = original.event;
	pipeline->options.view = original.view;
	TRY(err);
	TRY(check_unchanged(loads));
	TRY(spelling_init(&load->spelling, load->profile, &original.view.naming,
			  pipeline->monitor));
	TRY(vector_reserve(&loads->list, 1));
	loads->list.items[loads->list.count++] = TAKE(load);
	loads->has_loaded = true;
	return NULL;
}

struct symfold_error *loads_get(struct loads *loads, const struct request *request,
				struct loaded_event *out)
{
	if (!loads_have(loads, request))
		TRY(add_load(loads, request));
	*out = find(loads, request);
	if (out->event == NO_ID)
		return error_create(ERROR_USAGE, "--event: %s has no samples of '%s'",
				    loads->paths.items[0], request->options.event);
	return NULL;
}
