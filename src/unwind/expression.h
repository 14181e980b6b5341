// Evaluates the DWARF expressions of unwind rules (DWARF 5, section 2.5), in a
// bounded number of steps.
#ifndef SYMFOLD_UNWIND_EXPRESSION_H
#define SYMFOLD_UNWIND_EXPRESSION_H

#include "unwind/frame.h"

// `cfa`, if not NULL, is the first operand.
enum truncation expression_evaluate(struct bytes code, const struct unwind_stack *stack,
				    const struct unwind_frame *frame, const uint64_t *cfa,
				    uint64_t *out);

#endif
