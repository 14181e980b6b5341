// Collects the frames of one sample of `perf script` text.
#ifndef SYMFOLD_READ_TEXT_SCRIPT_STACK_H
#define SYMFOLD_READ_TEXT_SCRIPT_STACK_H

#include "base/hash.h"
#include "model/event.h"
#include "model/stack_table.h"
#include "model/trace.h"
#include "read/text/script_line.h"

// Set `trace` and `shape`, and zero the rest.
struct script_stack {
	struct trace *trace;
	const struct script_shape *shape;
	u32_vector frames; // leaf first
	bool saw_jvm_chain;
	bool has_inlined;
	// Most lines have been seen before, and then cost one look-up.
	struct string_pool known_lines;
	u32_vector frame_of_line;
	// So have most whole stacks, which then cost one look-up for all their lines.
	struct stack_table known_stacks;
	VECTOR(struct known_block) known_blocks;
	struct table block_index;
};

void script_stack_deinit(struct script_stack *stack);
void script_stack_clear(struct script_stack *stack);
// The frame that a line gives, or NO_ID if it is none.
MUST_USE struct symfold_error *script_stack_parse(struct script_stack *stack, struct bytes line,
						  uint32_t *out);
MUST_USE struct symfold_error *script_stack_parse_place(struct script_stack *stack,
							struct bytes place, uint32_t *out);
MUST_USE struct symfold_error *script_stack_push(struct script_stack *stack, uint32_t frame);
// Fills an empty stack from whole lines, if each is a frame that was seen before; or else leaves it
// empty.
MUST_USE struct symfold_error *
script_stack_take_block(struct script_stack *stack, struct bytes lines, uint32_t *line_count_out);
// For the latest frame.
MUST_USE struct symfold_error *script_stack_set_source(struct script_stack *stack,
						       struct script_source source);
// Valid until the stack next changes.
MUST_USE struct symfold_error *script_stack_finish(struct script_stack *stack,
						   struct event_stack *out);

#endif
