// Reads a unit's functions and inlined calls from the entries that the walk (unit_walk.h) finds.
#ifndef SYMFOLD_SYMBOLS_DWARF_FUNCTIONS_H
#define SYMFOLD_SYMBOLS_DWARF_FUNCTIONS_H

#include "symbols/dwarf/claims.h"
#include "symbols/dwarf/declaration.h"
#include "symbols/dwarf/line_program.h"

// It serves one unit. Set the members above the gap and zero the rest.
struct function_reader {
	const struct unit *unit;
	uint64_t unit_offset;	    // in the module's .debug_info; of a split unit, its skeleton's
	struct line_program *lines; // for its files
	const intervals *code;	    // the executable sections
	const struct claims *claims;
	struct unit_code *out;

	intervals ranges; // of the entry that was read last
	struct declarations declarations;
};

// A function or an inlined call. A call is named only once a wanted address needs it.
struct code_frame {
	struct code_frame *parent;
	uint32_t scope;	   // NO_ID until then
	uint32_t function; // a position in the unit's `function_starts`
	struct debug_file *origin_file;
	uint64_t origin, call_file, call_line;
	struct scope_detail detail;
};

void function_reader_deinit(struct function_reader *reader);
// The frame's scope is NO_ID unless the function's inlined calls should be read.
MUST_USE struct symfold_error *function_reader_add_function(struct function_reader *reader,
							    Dwarf_Die die, struct code_frame *out);
MUST_USE struct symfold_error *function_reader_add_call(struct function_reader *reader,
							Dwarf_Die die, struct code_frame *parent,
							struct code_frame *out);

#endif
