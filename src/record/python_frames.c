#include "record/python_frames.h"

#include <sys/mman.h>

#include "record/x86_rule.h"

// As in CPython's Python/perf_trampoline.c. The kernel joins arenas that lie side by side.
enum { ARENA_BYTES = 64 << 10 };

static bool runs_python(const struct locations *locations, uint32_t space)
{
	const struct range_map *images = &locations->spaces.items[space].code.layers[LAYER_IMAGE];
	const struct trace *trace = locations->processes->trace;
	for (const struct range *image = range_map_next(images, 0); image;
	     image = range_map_next(images, image->end)) {
		uint32_t module = locations->regions.items[image->value].module;
		struct bytes name = bytes_of_string(trace->modules.items[module].name);
		if (bytes_starts_with(name, "python") || bytes_starts_with(name, "libpython3"))
			return true;
	}
	return false;
}

// On arm64 the stub keeps a frame record, and needs no rule.
bool python_is_arena(const struct locations *locations, uint32_t space, uint64_t size,
		     uint32_t protection)
{
	return locations->processes->trace->architecture == ARCHITECTURE_X86_64 &&
	       protection == (PROT_READ | PROT_EXEC) && size % ARENA_BYTES == 0 &&
	       runs_python(locations, space);
}

// The stub takes one word of the stack and makes its call. Python 3.12 and 3.13 leave that word
// unused. Later versions push rbp there and point rbp at it, which tells them apart.
struct unwind_rule python_trampoline_rule(void)
{
	enum { EXPRESSION_BYTES = 16 };
	// clang-format off
	static const uint8_t rule[X86_RULE_EXPRESSION_OFFSET + EXPRESSION_BYTES] = {
		X86_RULE_HEADER,
		X86_RECIPE(0, UNWIND_IS_REGISTER, X86_RSP, 16),
		X86_RECIPE(X86_RBP, UNWIND_IS_EXPRESSION, EXPRESSION_BYTES, X86_RULE_EXPRESSION_OFFSET),
		X86_RECIPE(X86_RETURN_ADDRESS, UNWIND_AT_OFFSET, 0, -8),
		// rbp != rsp ? rbp : *rsp
		OP_BREG0 + X86_RBP, 0, OP_BREG0 + X86_RSP, 0, OP_NE, OP_BRA, 6, 0,
		OP_BREG0 + X86_RSP, 0, OP_DEREF, OP_SKIP, 2, 0,
		OP_BREG0 + X86_RBP, 0,
	};
	// clang-format on
	return x86_rule_of(rule, sizeof(rule));
}
