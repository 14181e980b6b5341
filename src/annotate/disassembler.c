#include "annotate/disassembler.h"

#include <Zydis/Zydis.h>

#include "annotate/arm64.h"

struct disassembler {
	struct arm64_decoder *arm64; // NULL for x86
	ZydisDecoder decoder;
	ZydisFormatter formatter;
};

static void init_x86(struct disassembler *disassembler, bool is_64_bit, enum assembly_syntax syntax)
{
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} style[] = {
		{ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
		{ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
		{ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
		{ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
	};
	ZydisDecoderInit(&disassembler->decoder,
			 is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	ZydisFormatterInit(&disassembler->formatter, syntax == SYNTAX_ATT
							     ? ZYDIS_FORMATTER_STYLE_ATT
							     : ZYDIS_FORMATTER_STYLE_INTEL);
	for (size_t i = 0; i < ARRAY_LENGTH(style); i++)
		ZydisFormatterSetProperty(&disassembler->formatter, style[i].property,
					  style[i].value);
}

struct symfold_error *disassembler_create(enum architecture architecture,
					  enum assembly_syntax syntax, struct disassembler **out)
{
	SCOPED(disassembler_destroy) struct disassembler *disassembler = NULL;
	TRY(ALLOCATE(disassembler, 1));
	if (architecture == ARCHITECTURE_ARM64)
		TRY(arm64_decoder_create(&disassembler->arm64));
	else if (architecture == ARCHITECTURE_X86_64 || architecture == ARCHITECTURE_X86)
		init_x86(disassembler, architecture == ARCHITECTURE_X86_64, syntax);
	else
		return error_create(ERROR_UNSUPPORTED,
				    "only x86-64, x86 and arm64 code can be disassembled");
	*out = TAKE(disassembler);
	return NULL;
}

void disassembler_destroy(struct disassembler *disassembler)
{
	if (disassembler)
		arm64_decoder_destroy(disassembler->arm64);
	free(disassembler);
}

bool disassembler_is_shareable(const struct disassembler *disassembler)
{
	return !disassembler->arm64;
}

static enum control_flow flow_of(const ZydisDecodedInstruction *instruction)
{
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return FLOW_JUMP;
	case ZYDIS_CATEGORY_RET:
		return FLOW_END;
	default:
		return instruction->mnemonic == ZYDIS_MNEMONIC_UD2 ||
				       instruction->mnemonic == ZYDIS_MNEMONIC_INT3
			       ? FLOW_END
			       : FLOW_ONWARD;
	}
}

// Zydis writes `jnle` where compilers and objdump write `jg`.
static void append_with_usual_condition(struct buffer *out, struct bytes text)
{
	static const char *const stems[] = {"j", "set", "cmov"};
	static const struct {
		const char *given, *usual;
	} conditions[] = {{"z ", "e "},	  {"nz ", "ne "}, {"nb ", "ae "},
			  {"nbe ", "a "}, {"nl ", "ge "}, {"nle ", "g "}};
	for (size_t stem = 0; stem < ARRAY_LENGTH(stems); stem++) {
		if (!text.size || text.data[0] != (uint8_t)stems[stem][0] ||
		    !bytes_starts_with(text, stems[stem]))
			continue;
		struct bytes rest = bytes_skip(text, strlen(stems[stem]));
		for (size_t i = 0; i < ARRAY_LENGTH(conditions); i++) {
			if (bytes_starts_with(rest, conditions[i].given)) {
				buffer_printf(out, "%s%s", stems[stem], conditions[i].usual);
				text = bytes_skip(rest, strlen(conditions[i].given));
			}
		}
	}
	buffer_append(out, text);
}

static bool decode_x86(struct disassembler *disassembler, struct bytes code, uint64_t address,
		       struct buffer *text, struct decoded *out)
{
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	char formatted[256];
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&disassembler->decoder, code.data, code.size,
					       &instruction, operands)) ||
	    ZYAN_FAILED(ZydisFormatterFormatInstruction(&disassembler->formatter, &instruction,
							operands, instruction.operand_count_visible,
							formatted, sizeof(formatted), address,
							NULL)))
		return false;
	append_with_usual_condition(text, bytes_of_string(formatted));
	*out = (struct decoded){.size = instruction.length, .flow = flow_of(&instruction)};
	ZyanU64 target;
	if (out->flow != FLOW_ONWARD && out->flow != FLOW_END &&
	    instruction.operand_count_visible &&
	    ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&instruction, operands, address, &target))) {
		out->has_target = true;
		out->is_indirect = operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
		out->target = target;
	}
	return true;
}

struct decoded disassembler_decode(struct disassembler *disassembler, struct bytes code,
				   uint64_t address, struct buffer *text)
{
	struct decoded decoded;
	if (disassembler->arm64 && code.size >= ARM64_INSTRUCTION_BYTES)
		return arm64_decode(disassembler->arm64, code.data, address, text);
	if (!disassembler->arm64 && decode_x86(disassembler, code, address, text, &decoded))
		return decoded;
	buffer_printf(text, ".byte 0x%02x", code.data[0]);
	return (struct decoded){.size = 1};
}
