// arm64 instructions, through capstone.
#ifndef SYMFOLD_ANNOTATE_ARM64_H
#define SYMFOLD_ANNOTATE_ARM64_H

#include "annotate/disassembler.h"

enum { ARM64_INSTRUCTION_BYTES = 4 };

struct arm64_decoder;

MUST_USE struct symfold_error *arm64_decoder_create(struct arm64_decoder **out);
void arm64_decoder_destroy(struct arm64_decoder *decoder);
DEFINE_SCOPED(arm64_decoder_destroy, struct arm64_decoder)

struct decoded arm64_decode(struct arm64_decoder *decoder, const uint8_t *code, uint64_t address,
			    struct buffer *text);

#endif
