// The records of one buffer that a pass visits. Reading, unpacking and parsing them, and hashing
// their stacks, need nothing but the buffer, so they are done ahead, on any thread.
#ifndef SYMFOLD_READ_ETL_DECODED_BUFFER_H
#define SYMFOLD_READ_ETL_DECODED_BUFFER_H

#include "read/etl/session.h"
#include "read/etl/stack_walk.h"

// Which records a pass visits. The others are only counted.
struct etl_selection {
	uint32_t skip_from, skip_to; // a half-open range of codes
	bool decodes_walks;	     // into `walks`
};

struct etl_step {
	int64_t ticks;
	bool is_walk; // so it is the next of `walks`, and not of `records`
};

// A zeroed one is ready to be decoded into, again and again.
struct decoded_buffer {
	VECTOR(struct etl_step) steps;
	// As stored, but side by side. Fetching memory from another core costs more than parsing
	// them again.
	etl_bytes records;
	VECTOR(struct stack_walk) walks;
	// Of all its records.
	uint64_t record_count;
	int64_t last_ticks;
	const char *fault; // why the rest of it was skipped, or NULL

	etl_bytes memory;
};

void decoded_buffer_deinit(struct decoded_buffer *decoded);
// `packed` is scratch space.
MUST_USE struct symfold_error *decoded_buffer_fill(struct decoded_buffer *decoded,
						   const struct etl_session *session,
						   const struct etl_buffer *buffer,
						   struct etl_selection selection,
						   etl_bytes *packed);
// The memory that its contents take. It holds at most a few times as much.
size_t decoded_buffer_size(const struct decoded_buffer *decoded);

#endif
