#include "profile/locations.h"

#include "base/huge_pages.h"

// A two-way cache in front of the spaces' maps: one line of memory and a branch that is
// predicted, where a map takes three lines and a search.
enum { RECENT_BITS = 15, RECENT_WAYS = 2, PREFETCHED_ADDRESSES = 6 };

struct recent_address {
	uint64_t address;
	uint32_t stamp; // 0 in an empty entry
	uint32_t location;
};

static void empty_space(struct located_space *space)
{
	address_space_deinit(&space->code);
	map_deinit(&space->location_of_address);
	range_map_deinit(&space->ended);
	space->code.version++;
}

void locations_deinit(struct locations *locations)
{
	VECTOR_FOR_EACH(space, &locations->spaces)
		empty_space(space);
	vector_deinit(&locations->spaces);
	vector_deinit(&locations->list);
	vector_deinit(&locations->regions);
	vector_deinit(&locations->late);
	vector_deinit(&locations->of_named_frame);
	vector_deinit(&locations->call_before);
	free(locations->recent);
}

struct symfold_error *locations_add_spaces(struct locations *locations)
{
	const struct process_table *table = locations->processes;
	while (locations_lack_spaces(locations)) {
		size_t space = locations->spaces.count;
		TRY(vector_resize(&locations->spaces, space + 1));
		uint32_t parent = space ? table->processes.items[space - 1].forked_from : NO_ID;
		if (parent == NO_ID)
			continue;
		struct located_space *spaces = locations->spaces.items;
		TRY(address_space_fork(&spaces[space_of_process(parent)].code,
				       &spaces[space].code));
	}
	return NULL;
}

void locations_retire(struct locations *locations, uint32_t process)
{
	uint32_t *slot =
		&locations->lingering_plus_one[locations->retired_count++ % LINGERING_PROCESSES];
	// A thread that nothing had announced may have shown up since.
	if (*slot && process_table_is_gone(locations->processes, *slot - 1))
		empty_space(&locations->spaces.items[space_of_process(*slot - 1)]);
	*slot = process + 1;
}

struct symfold_error *locations_vacate(struct locations *locations, uint32_t space,
				       enum region_layer layer, uint64_t start, uint64_t end)
{
	struct located_space *located = &locations->spaces.items[space];
	TRY(range_map_set(&located->ended,
			  (struct range){start, end, (uint32_t)locations->list.count}));
	return address_space_remove(&located->code, layer, start, end);
}

struct symfold_error *locations_change_code(struct locations *locations, uint32_t space,
					    enum region_layer layer, enum event_action action,
					    struct region region)
{
	struct located_space *located = &locations->spaces.items[space];
	uint32_t index = (uint32_t)locations->regions.count;
	uint32_t location_count = (uint32_t)locations->list.count;
	TRY(vector_push(&locations->regions, region));

	// A runtime may log a method just after it first runs; a loader never does.
	if (action != ACTION_START || layer == LAYER_METHOD) {
		TRY(vector_push(&locations->late,
				(struct late_region){space, index, location_count, layer}));
	} else if (located->has_unmapped_location) {
		located->has_unmapped_location = false;
		located->code.version++;
	}
	if (action != ACTION_END)
		return address_space_add(&located->code, layer, &locations->regions, index);
	return locations_vacate(locations, space, layer, region.start, region.end);
}

struct symfold_error *locations_apply(struct locations *locations, const struct event *event)
{
	uint32_t space = KERNEL_SPACE;
	if (!event->in_kernel) {
		TRY(process_table_process(locations->processes, event->pid, &space));
		space = space_of_process(space);
	}
	TRY(locations_add_spaces(locations));

	if (event->kind == EVENT_IMAGE) {
		const struct image_event *image = &event->image;
		struct region region = {image->start, saturating_add(image->start, image->size),
					image->offset, image->module};
		return locations_change_code(locations, space, LAYER_IMAGE, event->action, region);
	}
	const struct method_event *method = &event->method;
	struct region region = {method->start, saturating_add(method->start, method->size),
				method->start, method->module, .il_body = method->il_body};
	TRY(string_pool_intern(&locations->processes->trace->strings, method->name, &region.name));
	return locations_change_code(locations, space, LAYER_METHOD, event->action, region);
}

static struct symfold_error *add_location(struct locations *locations, struct location location,
					  uint32_t *out)
{
	if (locations->list.count >= NO_ID - 1)
		return error_create(ERROR_LIMIT, "too many distinct addresses");
	*out = (uint32_t)locations->list.count;
	return vector_push(&locations->list, location);
}

// Whether the code at an earlier location is still what `now` found.
static bool still_holds(const struct locations *locations, uint32_t earlier,
			const struct location *now)
{
	for (enum region_layer layer = 0; layer < LAYER_COUNT; layer++) {
		const struct region *before =
			locations_region(locations, &locations->list.items[earlier], layer);
		const struct region *after = locations_region(locations, now, layer);
		if (before && after ? !region_agrees(before, after) : before != after)
			return false;
	}
	const struct range *ended =
		range_map_find(&locations->spaces.items[now->space].ended, now->address);
	return !ended || ended->value <= earlier;
}

static struct symfold_error *locate(struct locations *locations, uint32_t space, uint64_t address,
				    uint32_t *out)
{
	struct located_space *located = &locations->spaces.items[space];
	*out = map_find_id(&located->location_of_address, address);
	if (*out != NO_ID && locations->list.items[*out].checked_version == located->code.version)
		return NULL;

	struct location location = {
		.address = address, .space = space, .checked_version = located->code.version};
	for (enum region_layer layer = 0; layer < LAYER_COUNT; layer++)
		location.regions[layer] = address_space_find(&located->code, layer, address);
	located->has_unmapped_location |= location.regions[LAYER_IMAGE] == NO_ID;

	if (*out != NO_ID && still_holds(locations, *out, &location)) {
		locations->list.items[*out].checked_version = location.checked_version;
		return NULL;
	}
	TRY(add_location(locations, location, out));
	return map_set(&located->location_of_address, address, *out);
}

// Each version of each space that is asked about gets a number of its own.
static struct symfold_error *stamp_space(struct locations *locations, struct located_space *space)
{
	if (!locations->recent)
		TRY(ALLOCATE_LARGE(locations->recent, RECENT_WAYS << RECENT_BITS));
	if (locations->last_stamp == UINT32_MAX)
		return error_create(ERROR_LIMIT, "too many changes to the mapped code");
	space->stamp = ++locations->last_stamp;
	space->stamped_version = space->code.version;
	return NULL;
}

static uint64_t address_at(const uint64_t *addresses, size_t index, bool returns)
{
	return addresses[index] - (returns & (index > 0) & (addresses[index] > 0));
}

static struct recent_address *ways_of(struct recent_address *recent, uint32_t space,
				      uint64_t address)
{
	uint64_t hash = (address + space) * UINT64_C(0x9e3779b97f4a7c15);
	return &recent[RECENT_WAYS * (hash >> (64 - RECENT_BITS))];
}

struct symfold_error *locations_of_stack(struct locations *locations, uint32_t space,
					 const uint64_t *addresses, size_t count, bool returns,
					 uint32_t *out)
{
	struct located_space *located = &locations->spaces.items[space];
	if (UNLIKELY(!located->stamp || located->stamped_version != located->code.version))
		TRY(stamp_space(locations, located));
	struct recent_address *recent = locations->recent;
	uint32_t stamp = located->stamp;
	// Addresses near the leaf vary most, so their entries are the ones to be waited for.
	for (size_t i = 0; i < MIN_OF(count, PREFETCHED_ADDRESSES); i++)
		__builtin_prefetch(ways_of(recent, space, address_at(addresses, i, returns)));
	for (size_t i = count; i--;) {
		uint64_t address = address_at(addresses, i, returns);
		struct recent_address *ways = ways_of(recent, space, address);
		struct recent_address *entry = &ways[ways[0].address != address];
		if (UNLIKELY(entry->address != address || entry->stamp != stamp)) {
			uint32_t location;
			TRY(locate(locations, space, address, &location));
			ways[1] = ways[0];
			entry = ways;
			*entry = (struct recent_address){address, stamp, location};
		}
		*out++ = entry->location;
	}
	return NULL;
}

struct symfold_error *locations_turn_to_calls(struct locations *locations, uint32_t *ids,
					      size_t count)
{
	TRY(vector_resize(&locations->call_before, locations->list.count));
	for (size_t i = 0; i < count; i++) {
		uint32_t *call_plus_one = &locations->call_before.items[ids[i]];
		if (!*call_plus_one) {
			uint32_t call;
			TRY(add_location(locations, locations->list.items[ids[i]], &call));
			*call_plus_one = call + 1;
		}
		ids[i] = *call_plus_one - 1;
	}
	return NULL;
}

static void place_calls(struct locations *locations)
{
	for (size_t id = 0; id < locations->call_before.count; id++) {
		if (!locations->call_before.items[id])
			continue;
		struct location *call =
			&locations->list.items[locations->call_before.items[id] - 1];
		*call = locations->list.items[id];
		const struct region *method = locations_region(locations, call, LAYER_METHOD);
		call->address -= method && call->address > method->start;
	}
}

struct symfold_error *locations_add_named_frame(struct locations *locations, uint32_t frame,
						uint32_t *out)
{
	u32_vector *known = &locations->of_named_frame;
	if (frame >= known->count)
		TRY(vector_resize(known, (size_t)frame + 1));
	struct location location = {
		.space = NO_ID, .regions = {NO_ID, NO_ID}, .named_frame = frame};
	TRY(add_location(locations, location, out));
	known->items[frame] = *out + 1;
	return NULL;
}

// Replays the late regions backwards, so that each pending location meets the
// first one that came after it.
struct symfold_error *locations_finish(struct locations *locations)
{
	VECTOR_FOR_EACH(space, &locations->spaces)
		empty_space(space);
	free(TAKE(locations->recent));
	size_t unplayed = locations->late.count;
	for (size_t i = locations->list.count; locations->late.count && i--;) {
		for (; unplayed && locations->late.items[unplayed - 1].location_count > i;
		     unplayed--) {
			struct late_region late = locations->late.items[unplayed - 1];
			TRY(address_space_add(&locations->spaces.items[late.space].code, late.layer,
					      &locations->regions, late.region));
		}
		struct location *location = &locations->list.items[i];
		for (enum region_layer layer = 0; layer < LAYER_COUNT; layer++) {
			if (location->space != NO_ID && location->regions[layer] == NO_ID)
				location->regions[layer] = address_space_find(
					&locations->spaces.items[location->space].code, layer,
					location->address);
		}
	}
	place_calls(locations);
	return NULL;
}
