// A sample's stack, from its call chain, its branch records or its saved registers.
#ifndef SYMFOLD_READ_PERF_STACK_H
#define SYMFOLD_READ_PERF_STACK_H

#include "model/event.h"
#include "model/trace.h"
#include "read/perf/record.h"

// Zeroed, it is ready.
struct perf_stacks {
	u64_vector addresses;
	struct saved_context context;
	// User chains that the kernel wrote after their samples, by cookie.
	struct map deferred;
	size_t deferred_bytes;
};

void perf_stacks_deinit(struct perf_stacks *stacks);
// `out` is valid until the next call.
MUST_USE struct symfold_error *perf_stacks_build(struct perf_stacks *stacks,
						 const struct perf_attr *attr,
						 const struct perf_sample *sample,
						 enum architecture architecture,
						 struct event_stack *out);

// A deferred chain is kept from when the file shows it until its own time comes,
// which is after that of all its samples.
MUST_USE struct symfold_error *perf_stacks_keep_deferred(struct perf_stacks *stacks,
							 uint64_t cookie, struct bytes chain);
void perf_stacks_drop_deferred(struct perf_stacks *stacks, uint64_t cookie);
// Whether it is worth reading on before building this sample's stack.
bool perf_stacks_awaits_chain(const struct perf_stacks *stacks, const struct perf_sample *sample);

// For files that do not name their architecture: perf saves a fixed set of registers on each.
enum architecture perf_architecture_of_registers(uint64_t register_mask);

#endif
