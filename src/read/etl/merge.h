// All the records of a session, in time order. A buffer is in memory only
// from its first record to its last, so about one is held for each CPU, and a few
// more that other threads decode ahead.
#ifndef SYMFOLD_READ_ETL_MERGE_H
#define SYMFOLD_READ_ETL_MERGE_H

#include "read/etl/decoded_buffer.h"

// One pass over the records.
struct etl_pass {
	const char *stage; // for progress
	struct etl_selection selection;
	// `record` is valid only during the call.
	struct symfold_error *(*visit)(void *context, const struct etl_record *record);
	// If the selection decodes walks, they come here instead. Each stays valid until the next
	// call of `release_walks`.
	struct symfold_error *(*visit_walk)(void *context, const struct stack_walk *walk);
	struct symfold_error *(*release_walks)(void *context);
	void *context;

	// Results.
	uint64_t record_count;
	int64_t last_ticks;
};

// Buffers that are added meanwhile are left for the next pass.
MUST_USE struct symfold_error *etl_merge(struct etl_session *session, struct etl_pass *pass);

#endif
