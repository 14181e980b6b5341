// Reads one unit at a time, apart from all others, so that each thread can have a reader.
//
// A handle of libdwarf serves one thread, and finds a unit only by parsing all those before it. So
// each unit gets a handle that sees its bytes alone. The reader opens handles of its own on the
// whole file and on the dwz file only when an entry refers there.
#ifndef SYMFOLD_SYMBOLS_DWARF_UNIT_READER_H
#define SYMFOLD_SYMBOLS_DWARF_UNIT_READER_H

#include "symbols/dwarf/claims.h"
#include "symbols/dwarf/split_unit.h"

// What all the readers of a module share, and none changes.
struct dwarf_module {
	const struct dwarf_source *source;
	struct debug_sections sections, alternate_sections;
	bool has_alternate;
	struct split_packages packages;
	const struct claims *claims;
};

// It must not move.
struct unit_reader {
	const struct dwarf_module *module;
	struct debug_file whole, alternate;
	struct split_finder split;
};

// Where a unit lies in .debug_info.
struct unit_place {
	uint64_t offset, size, root_offset;
};

// A zeroed one is empty.
struct unit_result {
	struct unit_code code;
	struct buffer missing_unit; // as split_list_unit() writes it
	// What was read before this damage still counts.
	struct symfold_error *damage;
};

void unit_reader_init(struct unit_reader *reader, const struct dwarf_module *module);
void unit_reader_deinit(struct unit_reader *reader);
void unit_result_deinit(struct unit_result *result);
// Gives only fatal errors.
MUST_USE struct symfold_error *unit_reader_read(struct unit_reader *reader, struct unit_place place,
						struct unit_result *out);

#endif
