// Files, units and entries (DIEs). libdwarf steps through entries and decodes
// their attributes. What an attribute refers to in another section or file is
// looked up here, since its versions disagree on that for split DWARF and dwz.
#ifndef SYMFOLD_SYMBOLS_DWARF_ENTRY_H
#define SYMFOLD_SYMBOLS_DWARF_ENTRY_H

#include "base/arena.h"
#include "base/map.h"
#include "symbols/dwarf/dwarf_object.h"
#include "symbols/dwarf/sections.h"

enum attribute_kind {
	AT_NAME,
	AT_LINKAGE_NAME,
	AT_ORIGIN, // the abstract origin, or the declaration
	AT_EXTERNAL,
	AT_DECLARATION,
	AT_LOW_PC,
	AT_HIGH_PC,
	AT_RANGES,
	AT_CALL_FILE,
	AT_CALL_LINE,
	AT_CALL_COLUMN,
	AT_DISCRIMINATOR,
	AT_DECL_FILE,
	AT_DECL_LINE,
	// Only of a unit's root.
	AT_LANGUAGE,
	AT_LINE_PROGRAM,
	AT_DIRECTORY,
	AT_DWO_NAME,
	AT_DWO_ID,
	AT_ADDR_BASE,
	AT_STR_OFFSETS_BASE,
	AT_RNGLISTS_BASE,
	AT_SPLIT_RANGES_BASE,
	AT_COUNT,
};

struct attribute {
	uint16_t form;
	union {
		uint64_t number;
		const char *text;
	};
};

struct entry {
	uint32_t present; // a bit for each kind; the other attributes are uninitialised
	struct attribute at[AT_COUNT];
};

struct unit {
	struct debug_file *file;
	const struct unit *skeleton;		  // of a split unit
	uint64_t offset, root_offset, end_offset; // in its file's .debug_info
	Dwarf_Half version, offset_size, address_size;
	uint64_t dwo_id;
	struct entry root;
};

// A zeroed file is closed. It must not move while it is open.
struct debug_file {
	struct debug_sections sections;
	struct dwarf_object object;
	struct debug_file *alternate; // of dwz; NULL if there is none or it was not found
	// If this is one unit of a larger file: that file, and where the unit starts in it.
	struct debug_file *whole;
	uint64_t offset_in_whole;
	bool is_split;
	struct map units; // a root's offset to its unit, once read
	struct arena arena;
	struct entry_names *names; // see entry_name.h
};

// The sections must have been filled in. A file that is not open opens when an entry is asked for.
MUST_USE struct symfold_error *debug_file_open(struct debug_file *file);
void debug_file_close(struct debug_file *file);
// A closed file of one unit of `whole`, whose offsets count from the unit's start.
struct debug_file debug_file_narrow(struct debug_file *whole, uint64_t offset, uint64_t size);
// The root of the next unit, or NULL after the last.
MUST_USE struct symfold_error *debug_file_next_unit(struct debug_file *file, Dwarf_Die *out);
MUST_USE struct symfold_error *debug_file_die_at(struct debug_file *file, uint64_t offset,
						 Dwarf_Die *out);
// It lives as long as the file.
MUST_USE struct symfold_error *debug_file_unit_of(struct debug_file *file, Dwarf_Die die,
						  struct unit **out);

// `other` may have been reached through the whole file.
bool unit_is_same(const struct unit *unit, const struct unit *other);

bool die_has_children(Dwarf_Die die);
// For these two, `*out` must be NULL, and stays so if there is no such entry.
MUST_USE struct symfold_error *die_first_child(struct debug_file *file, Dwarf_Die die,
					       Dwarf_Die *out);
MUST_USE struct symfold_error *die_next_sibling(struct debug_file *file, Dwarf_Die die,
						Dwarf_Die *out);
// Whether the entry says where its next sibling is, so that finding that skips its descendants.
bool die_points_to_sibling(struct debug_file *file, Dwarf_Die die);
// For an entry without children: the offset of the next entry at any depth, or 0 if unknown.
uint64_t die_following_offset(struct debug_file *file, Dwarf_Die leaf);
unsigned die_tag(struct debug_file *file, Dwarf_Die die);
uint64_t die_offset(struct debug_file *file, Dwarf_Die die);

#define AT_BIT(kind) (UINT32_C(1) << (kind))

// Reads those of the attributes in `wanted` that the entry has.
MUST_USE struct symfold_error *entry_read(struct debug_file *file, Dwarf_Die die, uint32_t wanted,
					  struct entry *out);

static inline bool entry_has(const struct entry *entry, enum attribute_kind kind)
{
	return entry->present & AT_BIT(kind);
}

// 0 if absent.
static inline uint64_t entry_number(const struct entry *entry, enum attribute_kind kind)
{
	return entry_has(entry, kind) ? entry->at[kind].number : 0;
}

// Empty if absent, or if it lies in an alternate file that was not found.
MUST_USE struct symfold_error *entry_string(const struct unit *unit, const struct entry *entry,
					    enum attribute_kind kind, struct bytes *out);
// The file that holds the entry's origin; NULL if it has none that can be reached.
struct debug_file *entry_origin_file(struct debug_file *file, const struct entry *entry);
bool form_is_address_index(unsigned form);

#endif
