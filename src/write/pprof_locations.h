// A view's frames as the locations, functions and mappings of a pprof profile.
#ifndef SYMFOLD_WRITE_PPROF_LOCATIONS_H
#define SYMFOLD_WRITE_PPROF_LOCATIONS_H

#include "base/map.h"
#include "query/view.h"
#include "write/pprof_encoder.h"

// A frame with the frames that it was inlined into.
struct pprof_location {
	uint32_t frame;
	uint32_t outer;	 // a location's index, or NO_ID
	uint32_t id;	 // 0 if no stack has it, but only locations that extend it
	uint64_t weight; // of the stacks, once for each time that they have it
};

// What a frame did when it was last put on a stack. It will do the same again if it is not
// inlined or has the same caller, which saves a look-up for nearly every frame.
struct pprof_step {
	uint32_t location_plus_one;
	uint32_t caller, caller_mask; // the mask is 0 if any caller will do
	uint32_t replaces_caller;     // 1 or 0
};

// A location on the stack that was put last.
struct pprof_entry {
	uint32_t location;
	uint32_t encoded_size;	// of its id and those nearer the root
	uint64_t weight_before; // of all the rows before it came
};

// How the stack stood after one of its frames.
struct pprof_level {
	uint32_t top, location; // the index of the last entry, and what that held
};

struct pprof_module {
	uint32_t id; // of its mapping; 0 if no stack has it
	uint64_t lowest, highest;
	uint64_t weight; // of the stacks, once for each of its locations in them
};

// Set `view`, `encoder` and `chosen_frame`, and zero the rest.
struct pprof_locations {
	const struct view *view;
	struct pprof_encoder *encoder;
	const uint32_t *chosen_frame;	     // as in `struct pprof_order`
	const struct view_row *heaviest_row; // the first such that was put
	VECTOR(struct pprof_location) list;
	u32_vector index_of_id; // from id 1 on
	struct map location_of_key, function_of_key;
	VECTOR(struct pprof_module) modules;
	VECTOR(struct pprof_step) steps; // by frame

	// The stack that was put last, of which the next keeps what they share. Its first entry
	// stands for none. Ids go leaf first, so they grow from the end of `encoded` backwards.
	VECTOR(struct pprof_entry) entries;
	VECTOR(struct pprof_level) levels;
	VECTOR(uint8_t) encoded;
	uint64_t weight; // of all the rows so far
};

void pprof_locations_deinit(struct pprof_locations *locations);
// Appends the row's stack to the encoder's `message`, which is a sample. `shared` is as in `struct
// pprof_order`.
MUST_USE struct symfold_error *pprof_locations_put_stack(struct pprof_locations *locations,
							 const struct view_row *row, size_t shared);
// Writes all that those stacks refer to. Ids count from 1 in the order of writing, as
// Parca demands.
MUST_USE struct symfold_error *pprof_locations_put_tables(struct pprof_locations *locations);

#endif
