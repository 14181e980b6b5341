#include "write/pprof_locations.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "write/exported_names.h"

// Each module gets a range of made-up addresses of this many bits, unless its
// offsets are addresses already.
enum { MAPPING_BITS = 40 };
enum { MOST_ID_BYTES = 5 };

void pprof_locations_deinit(struct pprof_locations *locations)
{
	vector_deinit(&locations->list);
	vector_deinit(&locations->index_of_id);
	map_deinit(&locations->location_of_key);
	map_deinit(&locations->function_of_key);
	vector_deinit(&locations->modules);
	vector_deinit(&locations->steps);
	vector_deinit(&locations->entries);
	vector_deinit(&locations->levels);
	vector_deinit(&locations->encoded);
}

static const char *text_of(const struct pprof_locations *locations, uint32_t name)
{
	return (const char *)locations->view->names[name].data;
}

static const struct frame *frame_at(const struct pprof_locations *locations, uint32_t index)
{
	return &locations->view->frames[locations->list.items[index].frame];
}

// NULL for a frame in no module.
static struct pprof_module *module_of(const struct pprof_locations *locations,
				      const struct frame *frame)
{
	if (frame->module == NO_ID ||
	    locations->view->profile->modules.items[frame->module].kind == MODULE_UNKNOWN)
		return NULL;
	return &locations->modules.items[frame->module];
}

static struct symfold_error *find_step(struct pprof_locations *locations, uint32_t id,
				       uint32_t caller, struct pprof_step *out)
{
	id = locations->chosen_frame[id];
	const struct frame *frame = &locations->view->frames[id];
	bool is_inlined = frame->flags & FRAME_INLINED;
	// A filter may have taken its own caller away.
	bool extends = is_inlined && caller != NO_ID &&
		       frame_at(locations, caller)->module == frame->module &&
		       frame_at(locations, caller)->offset == frame->offset;
	struct pprof_location location = {.frame = id, .outer = extends ? caller : NO_ID};
	uint64_t *index_plus_one;
	TRY(map_slot(&locations->location_of_key, map_key(location.outer, id), &index_plus_one));
	if (!*index_plus_one) {
		*index_plus_one = locations->list.count + 1;
		TRY(vector_push(&locations->list, location));
	}
	*out = (struct pprof_step){
		.location_plus_one = (uint32_t)*index_plus_one,
		.caller = caller,
		.caller_mask = is_inlined ? UINT32_MAX : 0,
		.replaces_caller = extends,
	};
	return NULL;
}

// A location is credited with the rows that were put while it stood on the stack.
static void drop_entries(struct pprof_locations *locations, size_t kept)
{
	while (locations->entries.count > kept) {
		struct pprof_entry entry = locations->entries.items[--locations->entries.count];
		uint64_t *weight = &locations->list.items[entry.location].weight;
		*weight = saturating_add(*weight, locations->weight - entry.weight_before);
	}
}

// Fills the levels after `level`. The new entries get only their locations.
static struct symfold_error *push_frames(struct pprof_locations *locations,
					 struct pprof_level *level, struct stack frames)
{
	struct pprof_level now = *level;
	for (size_t i = 0; i < frames.depth; i++) {
		struct pprof_step *step = &locations->steps.items[frames.frames[i]];
		if (UNLIKELY(!step->location_plus_one ||
			     (step->caller ^ now.location) & step->caller_mask))
			TRY(find_step(locations, frames.frames[i], now.location, step));
		now = (struct pprof_level){now.top + 1 - step->replaces_caller,
					   step->location_plus_one - 1};
		locations->entries.items[now.top].location = now.location;
		*++level = now;
	}
	return NULL;
}

// Completes the entries up to `top`.
static struct symfold_error *encode_entries(struct pprof_locations *locations, size_t top)
{
	uint8_t *end = locations->encoded.items + locations->encoded.count;
	struct pprof_entry *entries = locations->entries.items;
	for (size_t i = locations->entries.count; i <= top; i++) {
		struct pprof_location *location = &locations->list.items[entries[i].location];
		if (UNLIKELY(!location->id)) {
			TRY(vector_push(&locations->index_of_id, entries[i].location));
			location->id = (uint32_t)locations->index_of_id.count;
		}
		entries[i].encoded_size =
			entries[i - 1].encoded_size + protobuf_varint_size(location->id);
		entries[i].weight_before = locations->weight;
		protobuf_encode_varint(location->id, end - entries[i].encoded_size);
	}
	locations->entries.count = top + 1;
	return NULL;
}

// Nothing can be kept from the last stack after this.
static struct symfold_error *make_room(struct pprof_locations *locations, size_t level_count)
{
	drop_entries(locations, 1);
	TRY(vector_resize(&locations->steps, locations->view->frame_count));
	TRY(vector_resize(&locations->entries, 1));
	TRY(vector_reserve(&locations->entries, level_count));
	TRY(vector_resize(&locations->encoded, MOST_ID_BYTES * level_count));
	TRY(vector_resize(&locations->levels, level_count));
	locations->levels.items[0] = (struct pprof_level){.location = NO_ID};
	return NULL;
}

struct symfold_error *pprof_locations_put_stack(struct pprof_locations *locations,
						const struct view_row *row, size_t shared)
{
	const struct view *view = locations->view;
	struct stack stack = stack_table_get(view->stacks, row->stack);
	if (!stack.depth && row->root == NO_ID)
		stack = (struct stack){&view->no_frame, 1};
	if (!locations->heaviest_row || row->weight > locations->heaviest_row->weight)
		locations->heaviest_row = row;
	// The first level comes before the root, and the second after it.
	if (locations->levels.count < stack.depth + 2) {
		TRY(make_room(locations, 2 * (stack.depth + 2)));
		shared = 0;
	}
	struct pprof_level *levels = locations->levels.items;
	// The last entry that the shared frames made may have been extended since, or may be now.
	drop_entries(locations, MAX_OF(levels[shared].top, 1));
	locations->entries.items[levels[shared].top].location = levels[shared].location;
	if (!shared) {
		shared = 1;
		levels[1] = levels[0];
		TRY(push_frames(locations, levels, (struct stack){&row->root, row->root != NO_ID}));
	}
	if (shared <= stack.depth)
		TRY(push_frames(
			locations, &levels[shared],
			(struct stack){stack.frames + shared - 1, stack.depth + 1 - shared}));
	TRY(encode_entries(locations, levels[stack.depth + 1].top));
	locations->weight += row->weight;
	size_t size = vector_last(&locations->entries)->encoded_size;
	protobuf_put_bytes(
		&locations->encoder->message, PPROF_SAMPLE_LOCATION,
		bytes_of(locations->encoded.items + locations->encoded.count - size, size));
	return NULL;
}

static bool is_library(struct bytes name)
{
	return bytes_starts_with(name, "[") || bytes_ends_with(name, ".so") ||
	       memmem(name.data, name.size, ".so.", strlen(".so.")) ||
	       bytes_without_suffix(name, ".dll").size < name.size;
}

// Traces do not say which module is a process's program, but it is mostly named like it.
static unsigned likeness_to_program(const struct pprof_locations *locations, uint32_t index,
				    struct bytes process)
{
	const struct profile_module *module = &locations->view->profile->modules.items[index];
	struct bytes name = locations->view->names[module->name];
	if (module->kind == MODULE_KERNEL || module->kind == MODULE_JIT)
		return 0;
	bool is_namesake =
		process.size && bytes_equal_ignoring_case(bytes_head(name, process.size), process);
	return 1 + 2 * !is_library(name) + is_namesake;
}

// pprof and the servers take the first mapping for the program.
static void move_program_first(const struct pprof_locations *locations, u32_vector *used)
{
	const struct view *view = locations->view;
	const struct view_row *heaviest = locations->heaviest_row;
	struct bytes process =
		view->names[view->profile->threads.items[heaviest->thread].process_name];
	VECTOR_FOR_EACH(index, used) {
		uint32_t first = used->items[0];
		int order = COMPARE(likeness_to_program(locations, *index, process),
				    likeness_to_program(locations, first, process))
				    ?: COMPARE(locations->modules.items[*index].weight,
					       locations->modules.items[first].weight);
		if (order > 0) {
			used->items[0] = *index;
			*index = first;
		}
	}
}

static uint64_t address_of(const struct pprof_module *module, uint64_t offset)
{
	bool is_address = !module || module->highest >> MAPPING_BITS;
	return is_address ? offset : ((uint64_t)module->id << MAPPING_BITS) + offset;
}

static struct symfold_error *put_mapping(struct pprof_locations *locations, uint32_t index)
{
	struct pprof_encoder *encoder = locations->encoder;
	const struct profile_module *described = &locations->view->profile->modules.items[index];
	const struct pprof_module *module = &locations->modules.items[index];
	struct buffer *message = &encoder->message;
	uint64_t first = module->highest >> MAPPING_BITS ? module->lowest : 0;
	protobuf_put_number(message, PPROF_ID, module->id);
	protobuf_put_number(message, PPROF_MAPPING_START, address_of(module, first));
	protobuf_put_number(message, PPROF_MAPPING_LIMIT,
			    saturating_add(address_of(module, module->highest), 1));
	protobuf_put_number(message, PPROF_MAPPING_OFFSET, first);
	const char *name = text_of(locations, described->name),
		   *path = text_of(locations, described->path);
	const char *file = bytes_is(text_base_name(bytes_of_string(path)), name) ? path : name;
	TRY(pprof_put_text(encoder, message, PPROF_MAPPING_FILE, file));
	TRY(pprof_put_text(encoder, message, PPROF_MAPPING_BUILD_ID,
			   text_of(locations, described->id)));
	// Otherwise pprof would name the code again, from whatever file has that path. Go's
	// build of it does not even check the build id.
	for (unsigned has = PPROF_MAPPING_HAS_FUNCTIONS; has <= PPROF_MAPPING_HAS_INLINES; has++)
		protobuf_put_number(message, has, true);
	protobuf_put_message(&encoder->out, PPROF_MAPPING, message);

	char start[24];
	snprintf(start, sizeof(start), "%" PRIx64, address_of(module, first));
	if (!bytes_is(text_base_name(bytes_of_string(file)), name))
		TRY(pprof_put_fact(encoder, PPROF_FACT_NAME, start, name));
	if (file != path && *path)
		TRY(pprof_put_fact(encoder, PPROF_FACT_PATH, start, path));
	if (described->has_relative_offsets)
		TRY(pprof_put_fact(encoder, PPROF_FACT_OFFSETS, start, PPROF_OFFSETS_RELATIVE));
	if (described->kind == MODULE_NATIVE)
		return NULL;
	return pprof_put_fact(encoder, PPROF_FACT_KIND, start, module_kind_name(described->kind));
}

static struct symfold_error *put_mappings(struct pprof_locations *locations)
{
	SCOPED_VALUE(vector_deinit) u32_vector used = {0};
	TRY(vector_resize(&locations->modules, locations->view->profile->modules.count));
	VECTOR_FOR_EACH(location, &locations->list) {
		const struct frame *frame = &locations->view->frames[location->frame];
		struct pprof_module *module = module_of(locations, frame);
		if (!module)
			continue;
		if (!module->id) {
			TRY(vector_push(&used, frame->module));
			module->id = (uint32_t)used.count;
			module->lowest = frame->offset;
		}
		module->weight = saturating_add(module->weight, location->weight);
		module->lowest = MIN_OF(module->lowest, frame->offset);
		module->highest = MAX_OF(module->highest, frame->offset);
	}
	if (used.count)
		move_program_first(locations, &used);
	for (uint32_t i = 0; i < used.count; i++) {
		locations->modules.items[used.items[i]].id = i + 1;
		TRY(put_mapping(locations, used.items[i]));
	}
	return NULL;
}

static unsigned traits_of(const struct pprof_locations *locations, const struct frame *frame)
{
	const struct profile_module *modules = locations->view->profile->modules.items;
	bool has_kernel_module =
		frame->module != NO_ID && modules[frame->module].kind == MODULE_KERNEL;
	return (frame->name == frame->qualified_name ? PPROF_TRAIT_VERBATIM : 0) |
	       (frame->flags & FRAME_KERNEL && !has_kernel_module ? PPROF_TRAIT_KERNEL : 0);
}

static struct symfold_error *put_line(struct pprof_locations *locations, const struct frame *frame)
{
	struct pprof_encoder *encoder = locations->encoder;
	struct buffer *part = &encoder->part;
	bool is_unnamed = is_stand_in(locations->view, frame);
	unsigned traits = traits_of(locations, frame);
	uint64_t key = map_key(frame->name, is_unnamed ? NO_ID : frame->file), *id;
	TRY(map_slot(&locations->function_of_key, hash_pair(key, traits), &id));
	if (!*id) {
		*id = locations->function_of_key.entries.count;
		protobuf_put_number(part, PPROF_ID, *id);
		TRY(pprof_put_text(encoder, part, PPROF_FUNCTION_NAME,
				   text_of(locations, frame->name)));
		if (is_unnamed)
			TRY(pprof_put_text(encoder, part, PPROF_FUNCTION_SYSTEM_NAME,
					   PPROF_UNNAMED));
		else
			TRY(pprof_put_text(encoder, part, PPROF_FUNCTION_FILE,
					   text_of(locations, frame->file)));
		protobuf_put_number(part, PPROF_FUNCTION_START_LINE, traits);
		protobuf_put_message(&encoder->out, PPROF_FUNCTION, part);
	}
	protobuf_put_number(part, PPROF_LINE_FUNCTION, *id);
	protobuf_put_number(part, PPROF_LINE_NUMBER, frame->line);
	protobuf_put_message(&encoder->message, PPROF_LOCATION_LINE, part);
	return NULL;
}

static struct symfold_error *put_location(struct pprof_locations *locations, uint32_t index)
{
	struct buffer *message = &locations->encoder->message;
	const struct frame *frame = frame_at(locations, index);
	const struct pprof_module *module = module_of(locations, frame);
	protobuf_put_number(message, PPROF_ID, locations->list.items[index].id);
	protobuf_put_number(message, PPROF_LOCATION_MAPPING, module ? module->id : 0);
	protobuf_put_number(message, PPROF_LOCATION_ADDRESS, address_of(module, frame->offset));
	for (; index != NO_ID; index = locations->list.items[index].outer)
		TRY(put_line(locations, frame_at(locations, index)));
	protobuf_put_message(&locations->encoder->out, PPROF_LOCATION, message);
	return NULL;
}

struct symfold_error *pprof_locations_put_tables(struct pprof_locations *locations)
{
	drop_entries(locations, 1);
	TRY(put_mappings(locations));
	VECTOR_FOR_EACH(index, &locations->index_of_id)
		TRY(put_location(locations, *index));
	return NULL;
}
