// Looks up many addresses ahead of their answers, on every core. Each thread takes stretches of
// the sorted addresses, so it waits less on memory, and few names are demangled by two threads.
#ifndef SYMFOLD_SYMBOLIZE_BULK_LOOKUP_H
#define SYMFOLD_SYMBOLIZE_BULK_LOOKUP_H

#include <stdatomic.h>

#include "base/key_sort.h"
#include "symbolize/module_pool.h"

enum {
	BULK_LOOKUP_FEWEST = 4096,  // fewer addresses are not worth the threads
	BULK_LOOKUP_MOST = 1 << 17, // which bounds the memory that their frames take
};

// It serves one batch of addresses. Set the first two members and zero the rest.
struct bulk_lookup {
	const struct module_pool *pool;
	bool no_inlines;

	VECTOR(struct bulk_question) questions;
	VECTOR(struct keyed_id) order;	    // the questions, by address
	VECTOR(struct bulk_answer) answers; // in that order
	u32_vector rank_of_question;	    // its place in that order
	VECTOR(struct bulk_share) shares;
	atomic_size_t next_rank; // that no thread has taken
};

void bulk_lookup_deinit(struct bulk_lookup *bulk);
// `module` may be NULL, and then the address has no frames.
MUST_USE struct symfold_error *
bulk_lookup_add(struct bulk_lookup *bulk, const struct pooled_module *module, uint64_t address);
MUST_USE struct symfold_error *bulk_lookup_run(struct bulk_lookup *bulk);
// Replaces `frames` with those of the address that was added at `position`, as they are shown.
MUST_USE struct symfold_error *bulk_lookup_frames(const struct bulk_lookup *bulk, size_t position,
						  source_frames *frames);

#endif
