// What one machine instruction does to the flow of control and to the stack frame.
#ifndef SYMFOLD_SYMBOLS_CFI_INSTRUCTION_H
#define SYMFOLD_SYMBOLS_CFI_INSTRUCTION_H

#include "base/bytes.h"

#define DEPTH_UNKNOWN INT64_MAX

// Depths count down from the canonical frame address, in bytes.
struct frame_shape {
	int64_t sp_depth;	// or DEPTH_UNKNOWN, as after alloca()
	int64_t saved_fp_depth; // where the caller's frame pointer was pushed; 0 if it was not
	bool has_frame_pointer; // the register points at that place
	bool lost_fp;		// the register was overwritten without being pushed
};

enum flow {
	FLOW_NEXT,
	FLOW_PADDING, // does nothing
	FLOW_CALL,
	FLOW_BRANCH, // to `target` or to the next instruction
	FLOW_JUMP,
	FLOW_RETURN,
	FLOW_STOP, // a trap, or a change to the frame that is not followed
};

struct instruction {
	enum flow flow;
	unsigned size;
	uint64_t target;	 // of a direct call, branch or jump; else 0
	bool leaves_frame_alone; // whatever its shape; false if that was not looked into
};

// Decodes the start of `code`, which lies at `address`, and applies it to `shape`. With a NULL
// `shape` it is faster. False if it is no instruction.
typedef bool instruction_decoder(struct bytes code, uint64_t address, struct frame_shape *shape,
				 struct instruction *out);

instruction_decoder instruction_decode_x86_64, instruction_decode_x86;
// Follows only leaves: the flow stops where the link register may be saved or replaced.
instruction_decoder instruction_decode_arm64;

#endif
