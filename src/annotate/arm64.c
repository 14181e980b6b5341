#include "annotate/arm64.h"

#include "base/lazy/libcapstone.h"

struct arm64_decoder {
	csh handle;
};

struct symfold_error *arm64_decoder_create(struct arm64_decoder **out)
{
	TRY(libcapstone_load());
	SCOPED(arm64_decoder_destroy) struct arm64_decoder *decoder = NULL;
	TRY(ALLOCATE(decoder, 1));
	if (libcapstone.cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &decoder->handle))
		return error_create(ERROR_UNSUPPORTED, "this capstone does not decode arm64");
	*out = TAKE(decoder);
	return NULL;
}

void arm64_decoder_destroy(struct arm64_decoder *decoder)
{
	if (decoder && decoder->handle)
		libcapstone.cs_close(&decoder->handle);
	free(decoder);
}

// From "Branches, Exception Generating and System instructions" in Arm's reference manual.
// Capstone 4 lacks those that authenticate pointers, so it is not asked about control flow.
static const struct branch_encoding {
	uint32_t mask, pattern;
	enum control_flow flow;
	uint8_t offset_shift, offset_bits; // of the distance in instructions, if it has one
} branch_encodings[] = {
	{0xfc000000, 0x14000000, FLOW_JUMP, 0, 26},   // b
	{0xfc000000, 0x94000000, FLOW_CALL, 0, 26},   // bl
	{0xff000000, 0x54000000, FLOW_BRANCH, 5, 19}, // b.cond
	{0x7e000000, 0x34000000, FLOW_BRANCH, 5, 19}, // cbz, cbnz
	{0x7e000000, 0x36000000, FLOW_BRANCH, 5, 14}, // tbz, tbnz
	{0xfee00000, 0xd6000000, FLOW_JUMP},	      // br
	{0xfee00000, 0xd6200000, FLOW_CALL},	      // blr
	{0xffe00000, 0xd6400000, FLOW_END},	      // ret
	{0xffe0001f, 0xd4200000, FLOW_END},	      // brk
};

static struct decoded flow_of(uint32_t word, uint64_t address)
{
	struct decoded decoded = {.size = ARM64_INSTRUCTION_BYTES};
	for (size_t i = 0; i < ARRAY_LENGTH(branch_encodings); i++) {
		const struct branch_encoding *encoding = &branch_encodings[i];
		if ((word & encoding->mask) != encoding->pattern)
			continue;
		uint64_t range = UINT64_C(1) << encoding->offset_bits, sign = range / 2;
		uint64_t distance = ((word >> encoding->offset_shift) % range ^ sign) - sign;
		decoded.flow = encoding->flow;
		decoded.has_target = encoding->offset_bits;
		decoded.target = address + distance * ARM64_INSTRUCTION_BYTES;
	}
	return decoded;
}

struct decoded arm64_decode(struct arm64_decoder *decoder, const uint8_t *code, uint64_t address,
			    struct buffer *text)
{
	cs_insn *instruction;
	if (libcapstone.cs_disasm(decoder->handle, code, ARM64_INSTRUCTION_BYTES, address, 1,
				  &instruction)) {
		buffer_printf(text, "%s%s%s", instruction->mnemonic,
			      *instruction->op_str ? " " : "", instruction->op_str);
		libcapstone.cs_free(instruction, 1);
	} else {
		buffer_printf(text, ".inst 0x%08x", load_le32(code));
	}
	return flow_of(load_le32(code), address);
}
