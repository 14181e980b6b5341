// Decodes a long function on every core, which saves most of the wait for its listing.
//
// Each piece is decoded from its first byte, which on x86 may lie within an instruction. Such a
// sweep falls into step after a few instructions. So the caller still walks the code from its
// start, takes each instruction that was decoded at the right offset, and decodes the few others.
#ifndef SYMFOLD_ANNOTATE_DECODED_AHEAD_H
#define SYMFOLD_ANNOTATE_DECODED_AHEAD_H

#include "annotate/disassembler.h"
#include "base/vector.h"

struct guessed_instruction {
	size_t offset, text_start, text_size;
	struct decoded decoded;
};

struct decoded_piece {
	VECTOR(struct guessed_instruction) instructions;
	struct buffer texts;
	size_t next;
};

// Set the first three and zero the rest.
struct decoded_ahead {
	struct disassembler *disassembler;
	struct bytes code;
	uint64_t address;
	VECTOR(struct decoded_piece) pieces;
};

void decoded_ahead_deinit(struct decoded_ahead *ahead);
// Does nothing where threads would not help.
MUST_USE struct symfold_error *decoded_ahead_run(struct decoded_ahead *ahead, unsigned jobs);
// As disassembler_decode(), for offsets that only grow.
struct decoded decoded_ahead_take(struct decoded_ahead *ahead, size_t offset, struct buffer *text);

#endif
