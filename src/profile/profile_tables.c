#include "profile/profile_tables.h"

#include "base/text.h"

void profile_tables_deinit(struct profile_tables *tables)
{
	table_deinit(&tables->frame_index);
	table_deinit(&tables->module_index);
	buffer_deinit(&tables->clean);
}

struct symfold_error *profile_tables_text(struct profile_tables *tables, struct bytes text,
					  uint32_t *out)
{
	// Most texts are known, and what is known is clean.
	*out = string_pool_find(&tables->profile->names, text);
	if (*out != NO_ID)
		return NULL;
	if (text_clean_length(text) < text.size) {
		buffer_clear(&tables->clean);
		text_append_clean(&tables->clean, text);
		TRY(buffer_check(&tables->clean));
		text = buffer_bytes(&tables->clean);
	}
	return string_pool_intern(&tables->profile->names, text, out);
}

static bool same_module(const struct profile_module *a, const struct profile_module *b)
{
	return a->name == b->name && a->kind == b->kind && a->id == b->id &&
	       (a->id || a->kind == MODULE_JIT || a->path == b->path) && a->symbols == b->symbols &&
	       a->reason == b->reason && a->unverified == b->unverified &&
	       a->evidence == b->evidence && a->lines == b->lines &&
	       a->lines_reason == b->lines_reason &&
	       a->has_relative_offsets == b->has_relative_offsets;
}

struct symfold_error *profile_tables_module(struct profile_tables *tables,
					    struct profile_module *module, uint32_t *out)
{
	struct profile *profile = tables->profile;
	uint32_t place = module->id ?: (module->kind == MODULE_JIT ? 0 : module->path);
	uint64_t hash =
		hash_pair(map_key(module->name, place), map_key(module->symbols, module->reason));
	TABLE_FOR_EACH_MATCH(id, &tables->module_index, hash) {
		*out = id;
		struct profile_module *known = &profile->modules.items[id];
		if (!same_module(known, module))
			continue;
		// The first trace's index may cover only its own addresses. A later one is whole.
		known->line_symbols = module->line_symbols ?: known->line_symbols;
		return NULL;
	}
	*out = (uint32_t)profile->modules.count;
	TRY(vector_push(&profile->modules, *module));
	module->tried = (u32_vector){0};
	return table_insert(&tables->module_index, hash, *out);
}

struct symfold_error *profile_tables_frame(struct profile_tables *tables, struct stored_frame frame,
					   uint32_t *out)
{
	_Static_assert(sizeof(frame) == 6 * sizeof(uint32_t) + 2 * sizeof(uint64_t), "no padding");
	struct profile *profile = tables->profile;
	if (frame.spelling != SPELLING_VERBATIM) {
		enum module_kind kind = profile->modules.items[frame.module].kind;
		frame.flags |= (frame.function ? 0 : FRAME_UNNAMED) |
			       (kind == MODULE_KERNEL ? FRAME_KERNEL : 0) |
			       (kind == MODULE_JIT ? FRAME_JIT : 0);
	}
	struct bytes key = bytes_of(&frame, sizeof(frame));
	uint64_t hash = hash_bytes(key, 0);
	TABLE_FOR_EACH_MATCH(id, &tables->frame_index, hash) {
		*out = id;
		if (bytes_equal(bytes_of(&profile->frames.items[id], sizeof(frame)), key))
			return NULL;
	}
	*out = (uint32_t)profile->frames.count;
	TRY(vector_push(&profile->frames, frame));
	return table_insert(&tables->frame_index, hash, *out);
}
