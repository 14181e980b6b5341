// What leads back to a module's binary once its trace has been read and freed. Few modules'
// code is ever looked at, and which is known only when a view has been made.
#ifndef SYMFOLD_SYMBOLS_LOAD_CODE_ORIGIN_H
#define SYMFOLD_SYMBOLS_LOAD_CODE_ORIGIN_H

#include "symbols/load/module_table.h"
#include "symbols/load/placement.h"

// The search context keeps it, and all that it points to.
struct code_origin {
	// Only what the trace says of its recording. It has no tables.
	const struct trace *trace;
	bool came_in_archive;
	struct module module;
	// Evidence has shown that the file with these two is the one that ran.
	struct identity id;
	uint64_t code_digest;

	const struct index *index;
	const struct segment_table *segments; // NULL if offsets are addresses already
	uint64_t load_shift;		      // from a kernel's run-time addresses to its own
	uint64_t index_shift;		      // from the module's own addresses to the index's
};

// For a module of the trace at hand that has symbols.
MUST_USE struct symfold_error *code_origin_keep(struct search_context *context,
						const struct loaded_module *loaded,
						const struct module *recorded,
						const struct placement *placement,
						const struct code_origin **out);

#endif
