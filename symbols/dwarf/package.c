#include "symbols/dwarf/package.h"

#include "symbols/dwarf/dwarf_object.h"

static enum debug_section section_of_column(uint32_t column, unsigned version)
{
	switch (column) {
	case DW_SECT_INFO:
		return DEBUG_INFO;
	case DW_SECT_ABBREV:
		return DEBUG_ABBREV;
	case DW_SECT_STR_OFFSETS:
		return DEBUG_STR_OFFSETS;
	case DW_SECT_RNGLISTS:
		return version >= 5 ? DEBUG_RNGLISTS : DEBUG_SECTION_COUNT;
	default:
		return DEBUG_SECTION_COUNT;
	}
}

// DWARF 5, section 7.3.5.3.
bool package_slice(const struct package *package, uint64_t id, struct debug_sections *out)
{
	struct cursor cursor = cursor_over(package->unit_index);
	unsigned version = cursor_le32(&cursor);
	uint64_t column_count = cursor_le32(&cursor);
	uint64_t row_count = cursor_le32(&cursor);
	uint64_t slot_count = cursor_le32(&cursor);
	const uint8_t *ids = cursor_array(&cursor, slot_count, 8).data;
	const uint8_t *rows = cursor_array(&cursor, slot_count, 4).data;
	const uint8_t *columns = cursor_array(&cursor, column_count, 4).data;
	const uint8_t *offsets = cursor_array(&cursor, row_count * column_count, 4).data;
	const uint8_t *sizes = cursor_array(&cursor, row_count * column_count, 4).data;
	if (cursor_failed(&cursor))
		return false;

	uint64_t row = 0;
	for (uint64_t tries = 0; tries < slot_count && !row; tries++) {
		uint64_t slot = (id + tries * (id >> 32 | 1)) & (slot_count - 1);
		if (!load_le32(rows + 4 * slot))
			return false;
		if (load_le64(ids + 8 * slot) == id)
			row = load_le32(rows + 4 * slot);
	}
	if (!row || row > row_count)
		return false;
	*out = package->sections;
	for (uint64_t i = 0; i < column_count; i++) {
		enum debug_section section = section_of_column(load_le32(columns + 4 * i), version);
		uint64_t cell = 4 * ((row - 1) * column_count + i);
		if (section != DEBUG_SECTION_COUNT &&
		    !bytes_slice(package->sections.of[section], load_le32(offsets + cell),
				 load_le32(sizes + cell), &out->of[section]))
			return false;
	}
	return true;
}
