// The strings, mappings, functions and locations of a pprof profile, as the
// frames of a trace.
#ifndef SYMFOLD_READ_PPROF_TABLES_H
#define SYMFOLD_READ_PPROF_TABLES_H

#include "base/map.h"
#include "model/stack_table.h"
#include "model/trace.h"
#include "read/pprof/protobuf.h"

struct pprof_mapping {
	uint32_t module; // or NO_ID
	uint64_t bias;	 // an address minus its offset in the file
};

// Set `trace` and zero the rest.
struct pprof_tables {
	struct trace *trace;
	VECTOR(struct bytes) strings; // they borrow the profile
	struct map mapping_of_id, function_of_id, location_of_id;
	VECTOR(struct pprof_mapping) mappings;
	VECTOR(struct named_frame) functions;
	struct stack_table locations; // each one's frames, innermost first
};

void pprof_tables_deinit(struct pprof_tables *tables);
MUST_USE struct symfold_error *pprof_tables_read(struct pprof_tables *tables, struct bytes profile);
MUST_USE struct symfold_error *pprof_tables_string(const struct pprof_tables *tables,
						   uint64_t index, struct bytes *out);

#endif
