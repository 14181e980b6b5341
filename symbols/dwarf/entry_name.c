#include "symbols/dwarf/entry_name.h"

#include "base/limits.h"
#include "symbols/names/function_name.h"

// Through origins and enclosing scopes together. Damaged references may form a loop.
enum { MOST_STEPS = 100 };

// Newer than some versions of dwarf.h.
enum {
	LANG_CPP_17 = 0x2a,
	LANG_CPP_20 = 0x2b,
	LANG_C17 = 0x2c,
	LANG_FORTRAN_18 = 0x2d,
	LANG_CPP_23 = 0x3a,
	LANG_C23 = 0x3e
};

struct entry_names {
	struct map
		known; // an entry's offset, doubled, plus `is_qualified`, to a position in `texts`
	VECTOR(struct bytes) texts;
	// Entries do not know their parents, so children are listed on the way down.
	struct map families; // an entry's offset to its first position in `children`, and a count
	u64_vector children;
};

void entry_names_destroy(struct entry_names *names)
{
	if (!names)
		return;
	map_deinit(&names->known);
	vector_deinit(&names->texts);
	map_deinit(&names->families);
	vector_deinit(&names->children);
	free(names);
}

bool unit_is_c(const struct unit *unit)
{
	uint64_t language = entry_number(&unit->root, AT_LANGUAGE);
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == LANG_C17 || language == LANG_C23;
}

struct symfold_error *entry_names_note_children(struct debug_file *file, uint64_t offset,
						const u64_vector *children)
{
	if (!file->names)
		TRY(ALLOCATE(file->names, 1));
	struct entry_names *names = file->names;
	size_t first = names->children.count;
	TRY(vector_append(&names->children, children->items, children->count));
	if (names->children.count > UINT32_MAX)
		return error_create(ERROR_LIMIT, "too many entries");
	return map_set(&names->families, offset, map_key(first, children->count));
}

static struct symfold_error *read_children(struct debug_file *file, uint64_t offset)
{
	SCOPED_VALUE(vector_deinit) u64_vector children = {0};
	SCOPED(dwarf_dealloc_die) Dwarf_Die parent = NULL;
	SCOPED(dwarf_dealloc_die) Dwarf_Die next = NULL;
	TRY(debug_file_die_at(file, offset, &parent));
	TRY(die_first_child(file, parent, &next));
	while (next) {
		SCOPED(dwarf_dealloc_die) Dwarf_Die child = TAKE(next);
		TRY(vector_push(&children, die_offset(file, child)));
		TRY(die_next_sibling(file, child, &next));
	}
	return entry_names_note_children(file, offset, &children);
}

static struct symfold_error *list_children(struct debug_file *file, uint64_t offset,
					   u64_vector *out)
{
	struct entry_names *names = file->names;
	if (!map_find(&names->families, offset))
		TRY(read_children(file, offset));
	const uint64_t *family = map_find(&names->families, offset);
	uint32_t count = *family;
	*out = (u64_vector){count ? names->children.items + (*family >> 32) : NULL, count};
	return NULL;
}

struct enclosure {
	uint64_t offset; // 0 at the top of a unit
	unsigned tag;
};

// The nearest entry around `target` that has a part in its name.
static struct symfold_error *find_enclosure(const struct unit *unit, uint64_t target,
					    struct enclosure *out)
{
	*out = (struct enclosure){0};
	for (uint64_t offset = unit->root_offset;;) {
		u64_vector children;
		TRY(list_children(unit->file, offset, &children));
		size_t count = VECTOR_PARTITION(child, &children, *child <= target);
		if (!count || children.items[count - 1] == target)
			return NULL;
		offset = children.items[count - 1];
		SCOPED(dwarf_dealloc_die) Dwarf_Die die = NULL;
		TRY(debug_file_die_at(unit->file, offset, &die));
		unsigned tag = die_tag(unit->file, die);
		if (tag != DW_TAG_lexical_block)
			*out = (struct enclosure){offset, tag};
	}
}

static struct symfold_error *name_at(struct debug_file *file, uint64_t offset, bool is_qualified,
				     unsigned steps, struct bytes *out);

static struct symfold_error *qualify(const struct unit *unit, uint64_t offset,
				     const struct entry *entry, unsigned steps, struct bytes *name)
{
	struct enclosure enclosure;
	struct bytes outer;
	TRY(find_enclosure(unit, offset, &enclosure));
	if (!enclosure.offset)
		return NULL;
	TRY(name_at(unit->file, enclosure.offset, true, steps + 1, &outer));
	// Such a function is `extern "C"`, and its namespace is no part of its name.
	bool is_unmangled = entry_number(entry, AT_EXTERNAL) && enclosure.tag == DW_TAG_namespace &&
			    !bytes_ends_with(outer, ")");
	if (!outer.size || is_unmangled || outer.size + name->size > LIMIT_NAME_BYTES)
		return NULL;

	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	function_name_append(&text, outer,
			     function_name_is_mangled(outer) ? NAME_SHORT : NAME_AS_STORED);
	const char *unnamed = "{unnamed type}";
	if (bytes_starts_with(*name, "operator()") && bytes_ends_with(outer, unnamed)) {
		TRY(buffer_check(&text));
		buffer_truncate(&text, buffer_size(&text) - strlen(unnamed));
		buffer_append_string(&text, "{lambda}");
	}
	buffer_append_string(&text, "::");
	buffer_append(&text, *name);
	const char *copy;
	TRY(buffer_check(&text) ?: arena_copy(&unit->file->arena, buffer_bytes(&text), &copy));
	*name = bytes_of(copy, buffer_size(&text));
	return NULL;
}

static struct bytes stand_in_name(unsigned tag)
{
	if (tag == DW_TAG_namespace)
		return BYTES_LITERAL("(anonymous namespace)");
	if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type)
		return BYTES_LITERAL("{unnamed type}");
	return BYTES_LITERAL("");
}

// Whether a linkage name that is not mangled is only another label for the function, such as
// glibc's `__GI_memcpy`, Fortran's `solve_` or a name that Rust or D exports.
static bool links_by_labels(const struct unit *unit)
{
	switch (entry_number(&unit->root, AT_LANGUAGE)) {
	case 0: // dwz's shared units may not say
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case LANG_CPP_17:
	case LANG_CPP_20:
	case LANG_CPP_23:
	case DW_LANG_ObjC:
	case DW_LANG_ObjC_plus_plus:
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
	case LANG_FORTRAN_18:
	case DW_LANG_Rust:
	case DW_LANG_D:
		return true;
	default:
		return unit_is_c(unit);
	}
}

static struct symfold_error *work_out_name(struct debug_file *file, uint64_t offset,
					   bool is_qualified, unsigned steps, struct bytes *out)
{
	SCOPED(dwarf_dealloc_die) Dwarf_Die die = NULL;
	struct unit *unit;
	struct entry entry;
	TRY(debug_file_die_at(file, offset, &die));
	TRY(debug_file_unit_of(file, die, &unit));
	TRY(entry_read(file, die,
		       AT_BIT(AT_NAME) | AT_BIT(AT_LINKAGE_NAME) | AT_BIT(AT_ORIGIN) |
			       AT_BIT(AT_EXTERNAL),
		       &entry));
	struct bytes linkage_name;
	TRY(entry_string(unit, &entry, AT_LINKAGE_NAME, &linkage_name));
	*out = linkage_name;
	if (function_name_is_mangled(linkage_name))
		return NULL;

	struct debug_file *origin_file = entry_origin_file(file, &entry);
	if (origin_file) {
		TRY(name_at(origin_file, entry_number(&entry, AT_ORIGIN), is_qualified, steps + 1,
			    out));
		if (out->size)
			return NULL;
	}
	TRY(entry_string(unit, &entry, AT_NAME, out));
	if (function_name_qualifies(linkage_name, *out)) {
		*out = linkage_name;
		return NULL;
	}
	if (!entry_has(&entry, AT_NAME))
		*out = linkage_name.size ? linkage_name : stand_in_name(die_tag(file, die));
	size_t plain_size = out->size;
	if (is_qualified && out->size)
		TRY(qualify(unit, offset, &entry, steps, out));
	// With no scope around the function, only this can tell it from its namesakes.
	if (linkage_name.size && out->size == plain_size && !links_by_labels(unit))
		*out = linkage_name;
	return NULL;
}

static struct symfold_error *name_at(struct debug_file *file, uint64_t offset, bool is_qualified,
				     unsigned steps, struct bytes *out)
{
	if (!file->names)
		TRY(ALLOCATE(file->names, 1));
	struct entry_names *names = file->names;
	uint64_t key = offset << 1 | is_qualified;
	const uint64_t *known = map_find(&names->known, key);
	if (known) {
		*out = names->texts.items[*known];
		return NULL;
	}
	if (steps > MOST_STEPS)
		return error_create(ERROR_DAMAGED, "its entries refer to each other in a loop");
	TRY(work_out_name(file, offset, is_qualified, steps, out));
	TRY(vector_push(&names->texts, *out));
	return map_set(&names->known, key, names->texts.count - 1);
}

struct symfold_error *entry_name(struct debug_file *file, uint64_t offset, bool is_qualified,
				 struct bytes *out)
{
	return name_at(file, offset, is_qualified, 0, out);
}
