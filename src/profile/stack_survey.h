// Finds which locations the weighted stacks pass through, and how much weight passes through each
// module. That takes a visit to every frame of every stack, so it is shared among the cores.
#ifndef SYMFOLD_PROFILE_STACK_SURVEY_H
#define SYMFOLD_PROFILE_STACK_SURVEY_H

#include <stdatomic.h>

#include "model/stack_table.h"

struct surveyed_location {
	uint32_t module;
	atomic_bool is_used; // starts as false
};

struct stack_survey {
	const struct stack_table *stacks;
	const uint64_t *stack_weights; // a stack with 0 is left out
	struct surveyed_location *locations;
	size_t module_count;
	unsigned jobs;
};

// A stack counts once for each of its modules. The weights do not depend on `jobs`.
MUST_USE struct symfold_error *stack_survey_run(const struct stack_survey *survey,
						double *module_weights_out);

#endif
