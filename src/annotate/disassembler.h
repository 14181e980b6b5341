// Machine code to text and control flow, for any supported architecture on any host.
#ifndef SYMFOLD_ANNOTATE_DISASSEMBLER_H
#define SYMFOLD_ANNOTATE_DISASSEMBLER_H

#include "base/buffer.h"
#include "model/trace.h"

enum assembly_syntax { SYNTAX_INTEL, SYNTAX_ATT }; // for x86

enum control_flow {
	FLOW_ONWARD,
	FLOW_CALL,
	FLOW_BRANCH, // to its target or onward
	FLOW_JUMP,
	FLOW_END, // a return or a trap
};

struct decoded {
	uint8_t size; // at least 1
	enum control_flow flow;
	bool has_target;
	// A call or a jump goes to `target`; or, if it is indirect, to the address stored there.
	bool is_indirect;
	uint64_t target;
};

struct disassembler;

// ERROR_UNSUPPORTED says why that architecture cannot be decoded.
MUST_USE struct symfold_error *disassembler_create(enum architecture architecture,
						   enum assembly_syntax syntax,
						   struct disassembler **out);
void disassembler_destroy(struct disassembler *disassembler);
DEFINE_SCOPED(disassembler_destroy, struct disassembler)

// Whether several threads may decode with it at once.
bool disassembler_is_shareable(const struct disassembler *disassembler);
// Appends the text of the first instruction of `code`, which must not be empty. What cannot be
// decoded is shown as bytes.
struct decoded disassembler_decode(struct disassembler *disassembler, struct bytes code,
				   uint64_t address, struct buffer *text);

#endif
