// From the registers and stack bytes that were saved with a sample to its callers.
#ifndef SYMFOLD_UNWIND_UNWINDER_H
#define SYMFOLD_UNWIND_UNWINDER_H

#include "model/address_space.h"
#include "model/event.h"
#include "model/trace.h"
#include "symbols/cfi/rule.h"
#include "symbols/index/index.h"
#include "unwind/truncation.h"

struct unwinder;

// Where a module's rules come from. It is asked once for each, on first need.
struct rule_source {
	// Gives NULL if the binary is nowhere to be had. `out` must outlive the unwinder.
	struct symfold_error *(*load)(void *context, const struct trace *trace, uint32_t module,
				      const struct index_info **out);
	// Optional. For an address of a space that is in no binary. `out` must outlive the
	// unwinder.
	struct symfold_error *(*find_generated)(void *context, uint32_t space, uint64_t address,
						struct unwind_rule *out);
	void *context;
};

// The sampled process's code.
struct unwind_space {
	uint32_t id; // the same only for the same `code`
	const struct address_space *code;
	const region_vector *regions;
	// Advances when the rules of generated code may change. While it is 0, there are none.
	uint32_t generated_version;
};

struct unwound {
	// Unless a chain was only completed, each user address lies within its frame's
	// instruction, so none is a return address.
	struct event_stack stack;
	enum truncation truncation;
	uint32_t last_module; // or NO_ID
};

MUST_USE struct symfold_error *unwinder_create(const struct trace *trace, struct rule_source source,
					       struct unwinder **out);
// An unwinder for another thread, which uses the rules that `leader` has loaded and must not
// outlive it. It never asks their source, so a stack that needs more fails with ERROR_STOP.
// Any thread may call this.
MUST_USE struct symfold_error *unwinder_create_follower(struct unwinder *leader,
							struct unwinder **out);
void unwinder_destroy(struct unwinder *unwinder);
DEFINE_SCOPED(unwinder_destroy, struct unwinder)

// `stack` must have a context. Its kernel frames are kept. `out` is valid until the next call.
MUST_USE struct symfold_error *unwinder_unwind(struct unwinder *unwinder, struct unwind_space space,
					       const struct event_stack *stack,
					       struct unwound *out);

#endif
