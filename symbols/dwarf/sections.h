// The sections of DWARF that names and lines come from.
#ifndef SYMFOLD_SYMBOLS_DWARF_SECTIONS_H
#define SYMFOLD_SYMBOLS_DWARF_SECTIONS_H

#include "base/cursor.h"
#include "symbols/dwarf/container.h"

enum debug_section {
	DEBUG_INFO,
	DEBUG_STR,
	DEBUG_LINE,
	DEBUG_RNGLISTS,
	DEBUG_RANGES,
	DEBUG_ABBREV,
	DEBUG_STR_OFFSETS,
	DEBUG_LINE_STR,
	DEBUG_ADDR,
	DEBUG_SECTION_COUNT,
};

struct debug_sections {
	struct bytes of[DEBUG_SECTION_COUNT]; // empty if absent
	unsigned pointer_size;
	uint64_t image_base; // see struct container
};

const char *debug_section_name(enum debug_section section);
// `suffix` is "" or ".dwo". The result borrows `file`.
MUST_USE struct symfold_error *debug_sections_read(const struct container *file, const char *suffix,
						   unsigned jobs, struct debug_sections *out);
MUST_USE struct symfold_error *debug_sections_string(const struct debug_sections *sections,
						     enum debug_section section, uint64_t offset,
						     struct bytes *out);
// Element `position` of the array of 4- or 8-byte numbers that begins at `base`.
MUST_USE struct symfold_error *debug_sections_element(const struct debug_sections *sections,
						      enum debug_section section, uint64_t base,
						      uint64_t position, unsigned size,
						      uint64_t *out);

#endif
