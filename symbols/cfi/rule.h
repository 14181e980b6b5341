// How to get from a frame to its caller at one address, as the unwind table
// stores it (see table.h). Registers go by their DWARF numbers.
#ifndef SYMFOLD_SYMBOLS_CFI_RULE_H
#define SYMFOLD_SYMBOLS_CFI_RULE_H

#include "base/bytes.h"

// A value is worked out from the callee's registers and its canonical frame
// address (CFA), which is the stack pointer before the call.
enum unwind_method {
	UNWIND_UNDEFINED,
	UNWIND_AT_OFFSET,     // in memory, at CFA + operand
	UNWIND_IS_OFFSET,     // CFA + operand
	UNWIND_IS_REGISTER,   // register `base` + operand
	UNWIND_AT_EXPRESSION, // in memory, at the expression's result
	UNWIND_IS_EXPRESSION,
};

// An expression is `base` bytes long, and starts `operand` bytes into the rule.
struct unwind_recipe {
	uint8_t target; // a register; unused for the CFA
	uint8_t method;
	uint16_t base;
	int32_t operand;
};

enum unwind_flag {
	// The caller was interrupted, so its address is not that of a return.
	UNWIND_SIGNAL_FRAME = 1 << 0,
	UNWIND_OUTERMOST = 1 << 1,
	// No compiler stated it, so the frame pointer is tried if it leads to no code.
	UNWIND_FALLIBLE = 1 << 2,
};

enum { UNWIND_RULE_HEADER_BYTES = 4, UNWIND_RECIPE_BYTES = 8, UNWIND_REGISTER_COUNT = 32 };

// The first recipe is the CFA's. A register that has none keeps its value.
struct unwind_rule {
	const uint8_t *data; // NULL where there is no rule
	uint32_t size;	     // of what may be read from `data`, which holds all the recipes
	uint8_t flags, return_register, recipe_count;
};

static inline struct unwind_recipe unwind_rule_recipe(const struct unwind_rule *rule, size_t index)
{
	const uint8_t *at = rule->data + UNWIND_RULE_HEADER_BYTES + index * UNWIND_RECIPE_BYTES;
	return (struct unwind_recipe){at[0], at[1], load_le16(at + 2), (int32_t)load_le32(at + 4)};
}

#endif
