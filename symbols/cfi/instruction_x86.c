#include <Zydis/Zydis.h>

#include "symbols/cfi/instruction.h"

struct decoded {
	ZydisDecodedInstruction head;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisRegister sp, fp;
	int64_t word_bytes;
};

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister wanted)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == wanted;
}

// Whether it changes any part of the register, also by an operand that is only implied.
static bool writes(const struct decoded *decoded, ZydisRegister whole)
{
	for (size_t i = 0; i < decoded->head.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    ZydisRegisterGetLargestEnclosing(decoded->head.machine_mode,
						     operand->reg.value) == whole)
			return true;
	}
	return false;
}

static int64_t deepen(int64_t depth, int64_t bytes)
{
	return depth == DEPTH_UNKNOWN ? depth : depth + bytes;
}

// Where a register points in the frame.
static int64_t depth_of(const struct decoded *decoded, const struct frame_shape *shape,
			ZydisRegister base)
{
	if (base == decoded->sp)
		return shape->sp_depth;
	return base == decoded->fp && shape->has_frame_pointer ? shape->saved_fp_depth
							       : DEPTH_UNKNOWN;
}

// For an instruction that writes the stack pointer.
static int64_t depth_after(const struct decoded *decoded, const struct frame_shape *shape)
{
	const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
	ZydisMnemonic mnemonic = decoded->head.mnemonic;
	int64_t operand_bytes = decoded->head.operand_width / 8;
	if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_PUSHFQ ||
	    mnemonic == ZYDIS_MNEMONIC_PUSHFD)
		return deepen(shape->sp_depth, operand_bytes);
	if (mnemonic == ZYDIS_MNEMONIC_POPFQ || mnemonic == ZYDIS_MNEMONIC_POPFD ||
	    (mnemonic == ZYDIS_MNEMONIC_POP && !is_register(to, decoded->sp)))
		return deepen(shape->sp_depth, -operand_bytes);
	if (mnemonic == ZYDIS_MNEMONIC_LEAVE)
		return deepen(depth_of(decoded, shape, decoded->fp), -decoded->word_bytes);
	if (!is_register(to, decoded->sp))
		return DEPTH_UNKNOWN;
	if (mnemonic == ZYDIS_MNEMONIC_SUB && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return deepen(shape->sp_depth, from->imm.value.s);
	if (mnemonic == ZYDIS_MNEMONIC_ADD && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return deepen(shape->sp_depth, -from->imm.value.s);
	if (mnemonic == ZYDIS_MNEMONIC_MOV && from->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return depth_of(decoded, shape, from->reg.value);
	if (mnemonic == ZYDIS_MNEMONIC_LEA && from->mem.index == ZYDIS_REGISTER_NONE)
		return deepen(depth_of(decoded, shape, from->mem.base), -from->mem.disp.value);
	return DEPTH_UNKNOWN;
}

// False if the instruction writes neither register.
static bool change_frame(const struct decoded *decoded, struct frame_shape *shape)
{
	ZydisMnemonic mnemonic = decoded->head.mnemonic;
	bool writes_sp = writes(decoded, decoded->sp);
	if (writes_sp)
		shape->sp_depth = depth_after(decoded, shape);
	if (mnemonic == ZYDIS_MNEMONIC_PUSH && is_register(decoded->operands, decoded->fp) &&
	    !shape->saved_fp_depth && !shape->lost_fp && shape->sp_depth != DEPTH_UNKNOWN)
		shape->saved_fp_depth = shape->sp_depth;
	if (!writes(decoded, decoded->fp))
		return writes_sp;

	bool pops = mnemonic == ZYDIS_MNEMONIC_POP || mnemonic == ZYDIS_MNEMONIC_LEAVE;
	shape->lost_fp = !shape->saved_fp_depth;
	shape->has_frame_pointer = mnemonic == ZYDIS_MNEMONIC_MOV &&
				   is_register(&decoded->operands[1], decoded->sp) &&
				   shape->saved_fp_depth == shape->sp_depth;
	if (pops && deepen(shape->sp_depth, decoded->word_bytes) == shape->saved_fp_depth)
		shape->saved_fp_depth = 0;
	return true;
}

static enum flow flow_of(const ZydisDecodedInstruction *head)
{
	switch (head->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return FLOW_PADDING;
	case ZYDIS_MNEMONIC_CALL:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return FLOW_JUMP;
	case ZYDIS_MNEMONIC_RET:
		return FLOW_RETURN;
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
		return FLOW_STOP;
	default:
		return head->meta.category == ZYDIS_CATEGORY_COND_BR ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static bool decode(bool is_64bit, struct bytes code, uint64_t address, struct frame_shape *shape,
		   struct instruction *out)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder,
			 is_64bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
			 is_64bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	struct decoded decoded;
	ZydisDecoderContext context;
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, code.data, code.size,
							&decoded.head)))
		return false;
	decoded.sp = is_64bit ? ZYDIS_REGISTER_RSP : ZYDIS_REGISTER_ESP;
	decoded.fp = is_64bit ? ZYDIS_REGISTER_RBP : ZYDIS_REGISTER_EBP;
	decoded.word_bytes = is_64bit ? 8 : 4;

	*out = (struct instruction){.flow = flow_of(&decoded.head), .size = decoded.head.length};
	if (decoded.head.raw.imm[0].is_relative)
		out->target = address + out->size + (uint64_t)decoded.head.raw.imm[0].value.s;
	if (out->flow == FLOW_NEXT && shape) {
		memset(decoded.operands, 0, 2 * sizeof(*decoded.operands)); // these are always read
		if (!ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &decoded.head,
							     decoded.operands,
							     decoded.head.operand_count)))
			return false;
		out->leaves_frame_alone = !change_frame(&decoded, shape);
	} else if (!is_64bit && out->flow == FLOW_CALL && out->target == address + out->size) {
		// This is how 32-bit code pushes its own address.
		*out = (struct instruction){.flow = FLOW_NEXT, .size = out->size};
		if (shape)
			shape->sp_depth = deepen(shape->sp_depth, decoded.word_bytes);
	}
	return true;
}

bool instruction_decode_x86_64(struct bytes code, uint64_t address, struct frame_shape *shape,
			       struct instruction *out)
{
	return decode(true, code, address, shape, out);
}

bool instruction_decode_x86(struct bytes code, uint64_t address, struct frame_shape *shape,
			    struct instruction *out)
{
	return decode(false, code, address, shape, out);
}
