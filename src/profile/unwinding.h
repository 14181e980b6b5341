// Unwinds a trace's samples with the code that each one's process had at the time.
#ifndef SYMFOLD_PROFILE_UNWINDING_H
#define SYMFOLD_PROFILE_UNWINDING_H

#include "profile/jit_code.h"
#include "unwind/unwinder.h"

// How the stacks of one event ended.
struct unwinding_tally {
	uint64_t stacks[TRUNCATION_COUNT];
	size_t stack_size; // the recorder's, if some stack was deeper
	// Of the modules without a binary, one that ended most stacks if any did; by majority vote.
	uint32_t missing_module;
	uint64_t missing_module_lead;
	bool is_recorders; // the recorder unwound them, so nothing but their counts is known
};

// Set the first three and zero the rest.
struct unwinding {
	struct symbolizer *symbolizer;
	const struct locations *locations;
	struct jit_code *jit;
	struct unwinder *unwinder; // made on first need
};

void unwinding_deinit(struct unwinding *unwinding);
// Makes the unwinder, unless there is one.
MUST_USE struct symfold_error *unwinding_start(struct unwinding *unwinding);
// Valid until any code changes.
struct unwind_space unwinding_space(const struct unwinding *unwinding, uint32_t space);
// `stack` must have a context. `out` is valid until the next call.
MUST_USE struct symfold_error *unwinding_apply(struct unwinding *unwinding, uint32_t space,
					       const struct event_stack *stack,
					       struct unwinding_tally *tally, struct unwound *out);

// For a stack that unwinding_apply() did not unwind.
void unwinding_tally_add(struct unwinding_tally *tally, const struct saved_context *context,
			 const struct unwound *unwound);
uint64_t unwinding_tally_total(const struct unwinding_tally *tally);

// For a stack that the recorder unwound. Gives how it ended.
static inline enum truncation unwinding_tally_add_recorded(struct unwinding_tally *tally,
							   const struct event_stack *stack)
{
	// A later recorder may know more causes.
	enum truncation cause = stack->truncation_plus_one <= TRUNCATION_COUNT
					? (enum truncation)(stack->truncation_plus_one - 1)
					: TRUNCATION_BAD_FRAME;
	tally->stacks[cause]++;
	tally->is_recorders = true;
	return cause;
}

#endif
