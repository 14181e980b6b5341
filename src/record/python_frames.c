#include "record/python_frames.h"

#include <sys/mman.h>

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

enum { RBP = 6, RSP = 7, RETURN_ADDRESS = 16, RECIPE_COUNT = 3, EXPRESSION_BYTES = 16 };
enum { OP_DEREF = 0x06, OP_BRA = 0x28, OP_NE = 0x2e, OP_SKIP = 0x2f, OP_BREG0 = 0x70 };

// The stub takes one word of the stack and makes its call. Python 3.12 and 3.13 leave that word
// unused. Later versions push rbp there and point rbp at it, which tells them apart.
struct unwind_rule python_trampoline_rule(void)
{
	enum { EXPRESSION_OFFSET = UNWIND_RULE_HEADER_BYTES + RECIPE_COUNT * UNWIND_RECIPE_BYTES };
	// clang-format off
	static const uint8_t rule[EXPRESSION_OFFSET + EXPRESSION_BYTES] = {
		UNWIND_FALLIBLE, RETURN_ADDRESS, RECIPE_COUNT, 0,
		// The CFA is rsp + 16, and the return address lies just below it.
		0, UNWIND_IS_REGISTER, RSP, 0, 16, 0, 0, 0,
		RBP, UNWIND_IS_EXPRESSION, EXPRESSION_BYTES, 0, EXPRESSION_OFFSET, 0, 0, 0,
		RETURN_ADDRESS, UNWIND_AT_OFFSET, 0, 0, 0xf8, 0xff, 0xff, 0xff,
		// rbp != rsp ? rbp : *rsp
		OP_BREG0 + RBP, 0, OP_BREG0 + RSP, 0, OP_NE, OP_BRA, 6, 0,
		OP_BREG0 + RSP, 0, OP_DEREF, OP_SKIP, 2, 0,
		OP_BREG0 + RBP, 0,
	};
	// clang-format on
	return (struct unwind_rule){.data = rule,
				    .size = sizeof(rule),
				    .flags = UNWIND_FALLIBLE,
				    .return_register = RETURN_ADDRESS,
				    .recipe_count = RECIPE_COUNT};
}
