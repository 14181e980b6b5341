#include "annotate/code_run.h"

#include <inttypes.h>

#include "annotate/decoded_ahead.h"
#include "annotate/loops.h"
#include "base/text.h"

enum { USUAL_INSTRUCTION_BYTES = 4 };

void code_speller_deinit(struct code_speller *speller)
{
	string_pool_deinit(&speller->stored);
	vector_deinit(&speller->shown);
	buffer_deinit(&speller->text);
}

struct symfold_error *code_speller_spell(struct code_speller *speller, struct bytes stored,
					 const char **out)
{
	uint32_t id;
	TRY(string_pool_intern(&speller->stored, stored, &id));
	if (id >= speller->shown.count)
		TRY(vector_resize(&speller->shown, id + 1));
	if (!speller->shown.items[id]) {
		buffer_clear(&speller->text);
		function_name_append(&speller->text, stored,
				     speller->annotation->options.name_style);
		text_clean(&speller->text);
		TRY(buffer_check(&speller->text));
		TRY(arena_copy(&speller->annotation->texts, buffer_bytes(&speller->text),
			       &speller->shown.items[id]));
	}
	*out = speller->shown.items[id];
	return NULL;
}

// A relocation says where an indirect call leads, and overrides what a kernel module's file has.
static struct symfold_error *follow_relocation(struct instruction *instruction,
					       const struct code_image *image,
					       struct code_speller *speller)
{
	struct decoded *decoded = &instruction->decoded;
	const struct code_reference *reference =
		decoded->is_indirect
			? code_image_reference(image, decoded->target, decoded->target + 1)
			: code_image_reference(image, instruction->address,
					       instruction->address + decoded->size);
	if (!reference)
		return NULL;
	decoded->is_indirect = false;
	decoded->has_target = !reference->name;
	decoded->target = reference->target;
	return reference->name ? code_speller_spell(speller, bytes_of_string(reference->name),
						    &instruction->target_name)
			       : NULL;
}

struct symfold_error *code_run_decode(struct code_run *run, struct bytes code,
				      struct disassembler *disassembler,
				      const struct code_image *image, struct code_speller *speller)
{
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	SCOPED_VALUE(decoded_ahead_deinit)
	struct decoded_ahead ahead = {disassembler, code, run->start};
	TRY(decoded_ahead_run(&ahead, speller->annotation->view->jobs));
	TRY(vector_reserve(&run->instructions, code.size / USUAL_INSTRUCTION_BYTES));
	for (size_t at = 0; at < code.size;) {
		struct instruction instruction = {.address = run->start + at};
		buffer_clear(&text);
		instruction.decoded = decoded_ahead_take(&ahead, at, &text);
		TRY(buffer_check(&text) ?: monitor_check(speller->annotation->monitor));
		TRY(arena_copy(&speller->annotation->texts, buffer_bytes(&text),
			       &instruction.text));
		if (image && instruction.decoded.has_target)
			TRY(follow_relocation(&instruction, image, speller));
		TRY(vector_push(&run->instructions, instruction));
		at += instruction.decoded.size;
	}
	return loops_mark(run->instructions.items, run->instructions.count);
}

static bool leaves_run(const struct code_run *run, const struct decoded *decoded)
{
	return decoded->has_target && !decoded->is_indirect &&
	       (decoded->flow == FLOW_CALL || decoded->target < run->start ||
		decoded->target >= run->end);
}

struct symfold_error *code_run_list_addresses(const struct code_run *run, u64_vector *out)
{
	VECTOR_FOR_EACH(instruction, &run->instructions) {
		TRY(vector_push(out, instruction->address));
		if (leaves_run(run, &instruction->decoded))
			TRY(vector_push(out, instruction->decoded.target));
	}
	return NULL;
}

static struct symfold_error *name_target(struct instruction *instruction,
					 const struct module_code *code, const char *module,
					 struct code_speller *speller)
{
	SCOPED_VALUE(vector_deinit) source_frames frames = {0};
	uint64_t target = instruction->decoded.target, start, end;
	if (!module_code_extent(code, target, &start, &end))
		return NULL;
	instruction->target_offset = target - start;
	TRY(module_code_lookup(code, target, &frames));
	if (frames.count)
		return code_speller_spell(speller, vector_last(&frames)->function,
					  &instruction->target_name);
	return arena_printf(&speller->annotation->texts, &instruction->target_name,
			    "[%s+0x%" PRIx64 "]", module, start);
}

struct symfold_error *code_run_name_targets(struct code_run *run, const struct module_code *code,
					    const char *module, struct code_speller *speller)
{
	// Finding a function's start walks over its inlined calls, so each target is named once.
	SCOPED_VALUE(map_deinit) struct map first_of_target = {0};
	for (size_t i = 0; i < run->instructions.count; i++) {
		struct instruction *instruction = &run->instructions.items[i];
		uint64_t *first_plus_one;
		if (!leaves_run(run, &instruction->decoded))
			continue;
		TRY(map_slot(&first_of_target, instruction->decoded.target, &first_plus_one));
		if (!*first_plus_one) {
			*first_plus_one = i + 1;
			TRY(name_target(instruction, code, module, speller));
		}
		const struct instruction *first = &run->instructions.items[*first_plus_one - 1];
		instruction->target_name = first->target_name;
		instruction->target_offset = first->target_offset;
	}
	return NULL;
}
