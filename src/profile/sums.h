// Sums samples into rows, and turns each new stack's addresses into locations.
//
// The tables are far larger than the processor's cache, so samples wait in batches. A
// batch's look-ups are prefetched together, and full batches go to a second thread while
// the reader goes on. The result is that of adding the samples one by one.
#ifndef SYMFOLD_PROFILE_SUMS_H
#define SYMFOLD_PROFILE_SUMS_H

#include "model/stack_table.h"
#include "profile/locations.h"
#include "profile/sample_log.h"

struct summed_row {
	uint32_t type, origin, stack;
	uint64_t stack_hash;
	uint64_t weight, count;
	uint64_t weight_thousandths;
};

struct summed {
	struct stack_table stacks; // of locations
	VECTOR(struct summed_row) rows;
	sample_log samples;
};

// A stack as it is to be kept: the event's, between two optional named frames.
struct whole_stack {
	const struct event_stack *body;
	uint32_t space;
	uint32_t top_plus_one, leaf_plus_one;
};

struct summand {
	uint32_t type, origin, cpu;
	int64_t time_ns;
	uint64_t weight, count;
	uint16_t weight_thousandths;
	bool is_logged; // in `summed.samples`
};

struct sums;

// Borrows `locations`.
MUST_USE struct symfold_error *sums_create(struct locations *locations, unsigned jobs,
					   struct sums **out);
void sums_destroy(struct sums *sums);
// Gives up the second thread, for when other work fills the cores.
MUST_USE struct symfold_error *sums_stay_on_thread(struct sums *sums);
// From here to the next sums_settle(), the locations are in use: only their regions and
// their spaces' code may be read, and nothing may be changed. The stack is copied, unless
// `is_lent` says that its addresses last until then.
MUST_USE struct symfold_error *sums_add(struct sums *sums, const struct summand *summand,
					const struct whole_stack *stack, bool is_lent);
MUST_USE struct symfold_error *sums_settle(struct sums *sums);

// For a stack whose weight is known only later, when its code may be gone. These three need the
// sums settled, and leave them so. A placed stack is an id in `summed.stacks`.
MUST_USE struct symfold_error *sums_place_stack(struct sums *sums, const struct whole_stack *stack,
						uint32_t *out);
// One placed stack, then a named frame, and then another placed stack unless that is NO_ID.
MUST_USE struct symfold_error *sums_join_stacks(struct sums *sums, uint32_t first, uint32_t frame,
						uint32_t second, uint32_t *out);
MUST_USE struct symfold_error *sums_add_placed(struct sums *sums, const struct summand *summand,
					       uint32_t stack);

// Settles, and moves the result out.
MUST_USE struct symfold_error *sums_finish(struct sums *sums, struct summed *out);

void summed_deinit(struct summed *summed);

#endif
