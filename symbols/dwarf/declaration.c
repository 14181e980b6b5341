#include "symbols/dwarf/declaration.h"

// Damaged references may form a loop.
enum { MOST_ORIGINS = 100 };

void declarations_deinit(struct declarations *declarations)
{
	map_deinit(&declarations->known);
	vector_deinit(&declarations->list);
}

static struct symfold_error *add_facts(const struct unit *unit, const struct entry *entry,
				       struct declaration *out)
{
	if (!out->has_linkage_name && entry_has(entry, AT_LINKAGE_NAME)) {
		TRY(entry_string(unit, entry, AT_LINKAGE_NAME, &out->name));
		out->has_linkage_name = out->name.size;
	}
	if (!out->name.size)
		TRY(entry_string(unit, entry, AT_NAME, &out->name));
	if (!out->file_unit && entry_has(entry, AT_DECL_FILE)) {
		out->file_unit = unit;
		out->file = entry_number(entry, AT_DECL_FILE);
	}
	out->line = out->line ?: entry_number(entry, AT_DECL_LINE);
	return NULL;
}

static struct symfold_error *read_declaration(struct debug_file *file, uint64_t offset,
					      struct declaration *out)
{
	*out = (struct declaration){0};
	for (unsigned steps = 0; file; steps++) {
		if (steps > MOST_ORIGINS)
			return error_create(ERROR_DAMAGED,
					    "its entries refer to each other in a loop");
		SCOPED(dwarf_dealloc_die) Dwarf_Die die = NULL;
		struct unit *unit;
		struct entry entry;
		TRY(debug_file_die_at(file, offset, &die));
		TRY(debug_file_unit_of(file, die, &unit));
		TRY(entry_read(file, die,
			       AT_BIT(AT_NAME) | AT_BIT(AT_LINKAGE_NAME) | AT_BIT(AT_ORIGIN) |
				       AT_BIT(AT_DECL_FILE) | AT_BIT(AT_DECL_LINE),
			       &entry));
		TRY(add_facts(unit, &entry, out));
		file = entry_origin_file(file, &entry);
		offset = entry_number(&entry, AT_ORIGIN);
	}
	return NULL;
}

struct symfold_error *declarations_get(struct declarations *declarations, const struct unit *unit,
				       struct debug_file *file, uint64_t offset,
				       struct declaration *out)
{
	uint64_t key = offset << 2 | (file == unit->file->whole) << 1 | (file == unit->file);
	const uint64_t *known = map_find(&declarations->known, key);
	if (known) {
		*out = declarations->list.items[*known];
		return NULL;
	}
	TRY(read_declaration(file, offset, out));
	TRY(vector_push(&declarations->list, *out));
	return map_set(&declarations->known, key, declarations->list.count - 1);
}
