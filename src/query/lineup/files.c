// A file's name shows in root frames, as the program's, and in module names. A name that only one
// side has is paired with one of the other side that runs the same functions.
#include "model/qualified_name.h"
#include "query/lineup/merged.h"
#include "query/lineup/pairing.h"

static const double least_overlap = 0.3;
// A program that is this much of each side is the same one, even if no function has a name.
static const double least_share_of_only_program = 0.9;

// The two parts of `module!function`. The module is empty if the frame has none.
struct qualified {
	struct bytes module, function;
};

static struct qualified split_name(const struct merged *merged, const struct frame *frame)
{
	struct bytes name = merged_name(merged, frame->qualified_name);
	struct bytes module = qualified_name_module(name);
	if (!module.size || frame->flags & (FRAME_ROOT | FRAME_MARKER) || bytes_is(module, "?"))
		return (struct qualified){.function = merged_name(merged, frame->name)};
	return (struct qualified){module, bytes_skip(name, module.size + 1)};
}

static bool is_named(struct qualified name)
{
	return !bytes_starts_with(name.function, "?");
}

static uint32_t context_of(struct qualified name)
{
	return (uint32_t)hash_bytes(name.function, 0);
}

static double score_module(const void *context, const struct pair *pair)
{
	return pair->overlap >= least_overlap ? pair->overlap + pair->resemblance : 0;
}

static double score_program(const void *context, const struct pair *pair)
{
	const struct merged *merged = context;
	bool is_only = true;
	for (size_t side = 0; side < DIFF_SIDE_COUNT; side++)
		is_only &=
			pair->weights[side] >= least_share_of_only_program * merged->totals[side];
	return is_only ? 3 : score_module(NULL, pair);
}

static bool is_first_frame(const struct merged *merged, uint32_t frame)
{
	return merged->facts->sources.items[frame].is_first &&
	       !(merged->frames.items[frame].flags & FRAME_LABEL);
}

// A root needs no root of its name on the other side. A first frame of folded text may be a
// function, so it needs no frame of its name there at all.
static struct symfold_error *gather_programs(const struct merged *merged, struct pairing *out)
{
	const struct profile *profile = merged->profile;
	SCOPED(free) uint8_t *sides = NULL;
	SCOPED(free) uint8_t *first_sides = NULL;
	TRY(merged_sides_of_names(merged, &sides));
	TRY(ALLOCATE(first_sides, string_pool_count(&profile->names)));
	bool has_roots = false;
	for (uint32_t id = 0; id < merged->frames.count; id++) {
		if (!is_first_frame(merged, id))
			continue;
		first_sides[merged->frames.items[id].name] |= 1U << merged_side_of(merged, id);
		has_roots |= merged->frames.items[id].flags & FRAME_ROOT;
	}
	for (size_t i = 0; has_roots && i < profile->rows.count; i++) {
		const struct profile_row *row = &profile->rows.items[i];
		struct stack stack = stack_table_get(&profile->stacks, row->stack);
		uint32_t root = merged->roots.items[row->origin];
		uint32_t first = root == NO_ID && stack.depth ? stack.frames[0] : root;
		if (!stack.depth || !is_first_frame(merged, first))
			continue;
		uint32_t name = merged->frames.items[first].name;
		if ((root == NO_ID ? sides : first_sides)[name] == ON_BOTH_SIDES)
			continue;
		const struct frame *leaf = &merged->frames.items[stack.frames[stack.depth - 1]];
		TRY(pairing_add(out, row->event, name, context_of(split_name(merged, leaf)),
				row->weight));
	}
	return NULL;
}

static struct symfold_error *rename_programs(struct merged *merged, struct map *renames)
{
	SCOPED_VALUE(pairing_deinit) struct pairing pairing = {0};
	TRY(gather_programs(merged, &pairing));
	TRY(pairing_solve(&pairing, &merged->profile->names, score_program, merged, renames));
	for (uint32_t id = 0; id < merged->frames.count; id++) {
		struct frame *frame = &merged->frames.items[id];
		uint32_t name = map_find_id(renames, frame->name);
		if (name != NO_ID && is_first_frame(merged, id) &&
		    merged_side_of(merged, id) == DIFF_BEFORE)
			frame->name = frame->qualified_name = name;
	}
	return NULL;
}

// What is known of the modules, by the name that stands before the `!`.
struct modules {
	uint32_t *of_frame; // 0 for none
	struct map sides;
	struct map examples; // one of its frames
};

static void modules_deinit(struct modules *modules)
{
	free(modules->of_frame);
	map_deinit(&modules->sides);
	map_deinit(&modules->examples);
}

static struct symfold_error *find_modules(struct merged *merged, struct modules *out)
{
	TRY(ALLOCATE(out->of_frame, merged->frames.count));
	for (uint32_t id = 0; id < merged->frames.count; id++) {
		struct bytes module = split_name(merged, &merged->frames.items[id]).module;
		if (!module.size)
			continue;
		TRY(string_pool_intern(&merged->profile->names, module, &out->of_frame[id]));
		uint64_t *sides;
		TRY(map_slot(&out->sides, out->of_frame[id], &sides));
		*sides |= 1U << merged_side_of(merged, id);
		TRY(map_set(&out->examples, out->of_frame[id], id));
	}
	return NULL;
}

// A module that is named like a renamed program follows it, which serves a stripped one too.
static struct symfold_error *pair_modules(const struct merged *merged,
					  const struct modules *modules, const struct map *programs,
					  struct map *out)
{
	SCOPED_VALUE(pairing_deinit) struct pairing pairing = {0};
	for (uint32_t id = 0; id < merged->frames.count; id++) {
		uint32_t module = modules->of_frame[id];
		if (!module || map_find_id(&modules->sides, module) == ON_BOTH_SIDES)
			continue;
		struct qualified name = split_name(merged, &merged->frames.items[id]);
		if (is_named(name))
			TRY(pairing_add(&pairing, merged_side_of(merged, id), module,
					context_of(name), 1));
	}
	TRY(pairing_solve(&pairing, &merged->profile->names, score_module, NULL, out));
	VECTOR_FOR_EACH(program, &programs->entries) {
		if (map_find_id(&modules->sides, program->key) == 1U << DIFF_BEFORE &&
		    map_find_id(&modules->sides, program->value) == 1U << DIFF_AFTER)
			TRY(map_set(out, program->key, program->value));
	}
	return NULL;
}

// The module stands first in `app!main`, and after a bracket in `[app]`.
static struct symfold_error *replace_module(struct merged *merged, struct bytes old,
					    struct bytes new, uint32_t *name)
{
	struct bytes text = merged_name(merged, *name);
	size_t start = bytes_starts_with(text, "[") && !bytes_starts_with(old, "[");
	struct bytes rest = bytes_skip(text, start + old.size);
	if (!bytes_equal(bytes_head(bytes_skip(text, start), old.size), old) ||
	    !(start || bytes_starts_with(rest, "!")))
		return NULL;
	buffer_clear(&merged->text);
	buffer_printf(&merged->text, "%s%.*s%.*s", start ? "[" : "", BYTES_FORMAT(new),
		      BYTES_FORMAT(rest));
	return merged_add_text(merged, name);
}

static struct symfold_error *rename_modules(struct merged *merged, const struct map *programs,
					    struct map *renames)
{
	SCOPED_VALUE(modules_deinit) struct modules modules = {0};
	TRY(find_modules(merged, &modules));
	TRY(pair_modules(merged, &modules, programs, renames));
	for (uint32_t id = 0; id < merged->frames.count; id++) {
		struct frame *frame = &merged->frames.items[id];
		uint32_t module = map_find_id(renames, modules.of_frame[id]);
		if (module == NO_ID)
			continue;
		struct bytes old = merged_name(merged, modules.of_frame[id]);
		struct bytes new = merged_name(merged, module);
		TRY(replace_module(merged, old, new, &frame->name));
		TRY(replace_module(merged, old, new, &frame->qualified_name));
		frame->module = merged->frames.items[map_find_id(&modules.examples, module)].module;
	}
	return NULL;
}

struct symfold_error *lineup_files(struct merged *merged)
{
	SCOPED_VALUE(map_deinit) struct map programs = {0};
	SCOPED_VALUE(map_deinit) struct map modules = {0};
	TRY(rename_programs(merged, &programs));
	TRY(rename_modules(merged, &programs, &modules));
	VECTOR_FOR_EACH(entry, &programs.entries)
		TRY(vector_push(&merged->facts->moves,
				(struct diff_move){MOVE_PROGRAM, (uint32_t)entry->key,
						   (uint32_t)entry->value}));
	VECTOR_FOR_EACH(entry, &modules.entries) {
		if (map_find_id(&programs, entry->key) != entry->value)
			TRY(vector_push(&merged->facts->moves,
					(struct diff_move){MOVE_MODULE, (uint32_t)entry->key,
							   (uint32_t)entry->value}));
	}
	return NULL;
}

struct symfold_error *lineup_roots(struct merged *merged)
{
	struct profile *profile = merged->profile;
	SCOPED_VALUE(map_deinit) struct map origins = {0};
	for (size_t origin = 0; origin < merged->roots.count; origin++) {
		uint32_t root = merged->roots.items[origin];
		if (root != NO_ID)
			TRY(map_set(&origins, merged->frames.items[root].name, origin));
	}
	bool some_lack_roots = false;
	VECTOR_FOR_EACH(root, &merged->roots)
		some_lack_roots |= *root == NO_ID;
	if (!origins.entries.count || !some_lack_roots)
		return NULL;
	SCOPED_VALUE(stack_table_deinit) struct stack_table stacks = {0};
	VECTOR_FOR_EACH(row, &profile->rows) {
		struct stack stack = stack_table_get(&profile->stacks, row->stack);
		uint32_t origin = NO_ID;
		if (merged->roots.items[row->origin] == NO_ID && stack.depth > 1)
			origin = map_find_id(&origins, merged->frames.items[stack.frames[0]].name);
		if (origin != NO_ID) {
			row->origin = origin;
			stack = (struct stack){stack.frames + 1, stack.depth - 1};
		}
		TRY(vector_append(&stacks.frames, stack.frames, stack.depth));
		TRY(stack_table_close(&stacks, &row->stack));
	}
	merged_replace_stacks(merged, &stacks);
	return NULL;
}
