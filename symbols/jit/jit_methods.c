#include "symbols/jit/jit_methods.h"

#include "symbols/names/jit_name.h"

void jit_methods_deinit(struct jit_methods *methods)
{
	vector_deinit(&methods->list);
	vector_deinit(&methods->lines);
	vector_deinit(&methods->rules);
	arena_deinit(&methods->arena);
	range_map_deinit(&methods->latest);
	range_map_deinit(&methods->reused);
}

struct symfold_error *jit_methods_differ(struct jit_methods *methods, uint32_t a, uint32_t b,
					 bool *out)
{
	TRY(jit_methods_spell(methods, a) ?: jit_methods_spell(methods, b));
	*out = !bytes_equal(methods->list.items[a].name, methods->list.items[b].name);
	return NULL;
}

// Each range that this visits is then replaced, so the whole takes linear time.
static struct symfold_error *place(struct jit_methods *methods, uint32_t id)
{
	const struct jit_method *method = &methods->list.items[id];
	for (const struct range *old = range_map_next(&methods->latest, method->start);
	     old && old->start < method->end; old = range_map_next(&methods->latest, old->end)) {
		struct range shared = {MAX_OF(old->start, method->start),
				       MIN_OF(old->end, method->end)};
		bool differ;
		TRY(jit_methods_differ(methods, old->value, id, &differ));
		if (differ)
			TRY(range_map_set(&methods->reused, shared));
	}
	return range_map_set(&methods->latest, (struct range){method->start, method->end, id});
}

struct symfold_error *jit_methods_place(struct jit_methods *methods)
{
	for (; methods->placed_count < methods->list.count; methods->placed_count++)
		TRY(place(methods, (uint32_t)methods->placed_count));
	return NULL;
}

bool jit_methods_overlap(const struct jit_methods *methods, const struct range_map *memory)
{
	for (const struct range *range = range_map_next(memory, 0); range;
	     range = range_map_next(memory, range->end)) {
		if (range_map_overlaps(&methods->latest, range->start, range->end))
			return true;
	}
	return false;
}

struct symfold_error *jit_methods_spell(struct jit_methods *methods, uint32_t id)
{
	struct jit_method *method = &methods->list.items[id];
	if (method->is_spelt)
		return NULL;
	method->is_spelt = true;
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	if (!jit_name_append(&name, method->name))
		return NULL;
	TRY(buffer_check(&name));
	const char *copy;
	TRY(arena_copy(&methods->arena, buffer_bytes(&name), &copy));
	method->name = bytes_of(copy, buffer_size(&name));
	return NULL;
}

struct symfold_error *jit_methods_find_latest(struct jit_methods *methods, uint64_t address,
					      uint32_t *out, bool *is_reused_out)
{
	TRY(jit_methods_place(methods));
	const struct range *range = range_map_find(&methods->latest, address);
	*out = range ? range->value : NO_ID;
	*is_reused_out = range_map_find(&methods->reused, address);
	return NULL;
}

struct source_frame jit_methods_frame(const struct jit_methods *methods, uint32_t id,
				      uint64_t address)
{
	const struct jit_method *method = &methods->list.items[id];
	struct source_frame frame = {.function = method->name};
	if (!method->line_count)
		return frame;
	VECTOR(const struct jit_line)
	lines = {methods->lines.items + method->first_line, method->line_count};
	size_t passed = VECTOR_PARTITION(line, &lines, line->offset <= address - method->start);
	if (passed) {
		frame.file = lines.items[passed - 1].file;
		frame.line = lines.items[passed - 1].line;
	}
	return frame;
}
