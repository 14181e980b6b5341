// For spelling out an unwind rule of x86-64 (symbols/cfi/rule.h) where a runtime gives none. It has
// three recipes, for the CFA, rbp and the return address, and then one DWARF expression.
#ifndef SYMFOLD_RECORD_X86_RULE_H
#define SYMFOLD_RECORD_X86_RULE_H

#include "symbols/cfi/rule.h"

enum { X86_RBP = 6, X86_RSP = 7, X86_RETURN_ADDRESS = 16, X86_RULE_RECIPES = 3 };
enum {
	X86_RULE_EXPRESSION_OFFSET =
		UNWIND_RULE_HEADER_BYTES + X86_RULE_RECIPES * UNWIND_RECIPE_BYTES
};
enum {
	OP_DEREF = 0x06,
	OP_DUP = 0x12,
	OP_PICK = 0x15,
	OP_PLUS_UCONST = 0x23,
	OP_BRA = 0x28,
	OP_NE = 0x2e,
	OP_SKIP = 0x2f,
	OP_BREG0 = 0x70,
};

#define X86_RULE_HEADER UNWIND_FALLIBLE, X86_RETURN_ADDRESS, X86_RULE_RECIPES, 0
#define X86_RECIPE_BYTE(operand, index) ((uint32_t)(operand) >> 8 * (index)&0xff)
#define X86_RECIPE(target, method, base, operand)                                                  \
	target, method, base, 0, X86_RECIPE_BYTE(operand, 0), X86_RECIPE_BYTE(operand, 1),         \
		X86_RECIPE_BYTE(operand, 2), X86_RECIPE_BYTE(operand, 3)

static inline struct unwind_rule x86_rule_of(const uint8_t *data, uint32_t size)
{
	return (struct unwind_rule){.data = data,
				    .size = size,
				    .flags = UNWIND_FALLIBLE,
				    .return_register = X86_RETURN_ADDRESS,
				    .recipe_count = X86_RULE_RECIPES};
}

#endif
