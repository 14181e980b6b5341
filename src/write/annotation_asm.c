#include "write/annotation_asm.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "query/short_name.h"

enum { MNEMONIC_WIDTH = 7, MOST_DRAWN_LOOPS = 6, USUAL_POSITION_WIDTH = 20 };

// `function` is NULL for the annotated function's own line.
static void put_position(struct sheet *sheet, const struct instruction *instruction,
			 const char *function, struct source_position position, size_t depth)
{
	const char *path = source_files_path(&sheet->annotation->sources, position.file);
	sheet_put_blank_columns(sheet, instruction);
	buffer_printf(&sheet->text, "  %*s", (int)depth, "");
	if (function) {
		buffer_append_string(&sheet->text, "↳ ");
		SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
		short_name_append_shortest(&name, bytes_of_string(function));
		sheet_append_name(sheet, buffer_bytes(&name), USUAL_POSITION_WIDTH);
		sheet->text.failed |= name.failed;
		buffer_append_char(&sheet->text, ' ');
	}
	if (path)
		buffer_append(&sheet->text, text_base_name(bytes_of_string(path)));
	if (position.line)
		buffer_printf(&sheet->text, ":%u", position.line);
	else
		buffer_append_string(&sheet->text, path ? ", no line" : "no line");
	sheet_put(sheet, STYLE_LINK);
	SCOPED_VALUE(buffer_deinit) struct buffer source = {0};
	sheet_append_source(sheet->annotation, position, &source);
	buffer_printf(&sheet->text, "  %.*s", BYTES_FORMAT(text_trim(buffer_bytes(&source))));
	sheet->text.failed |= source.failed;
	sheet_end_row(sheet, STYLE_FAINT);
}

// Says what has changed of the line and the inline chain since `previous`, which may be NULL.
static void put_positions(struct sheet *sheet, const struct instruction *instruction,
			  const struct instruction *previous)
{
	const struct inlined_call *calls = sheet->function->inlined.items;
	size_t count = instruction->inlined_count, same = 0;
	bool is_same_line =
		previous && source_positions_equal(previous->position, instruction->position);
	while (is_same_line && same < MIN_OF(count, previous->inlined_count)) {
		const struct inlined_call *now = &calls[instruction->first_inlined + same];
		const struct inlined_call *before = &calls[previous->first_inlined + same];
		if (now->function != before->function ||
		    !source_positions_equal(now->position, before->position))
			break;
		same++;
	}
	// After a return from an inlined call, its caller is named again.
	bool has_returned = is_same_line && same == count && count < previous->inlined_count;
	bool is_known = instruction->position.file != NO_ID || count;
	if ((!is_same_line && (is_known || previous)) || (has_returned && !count))
		put_position(sheet, instruction, NULL, instruction->position, 0);
	for (size_t i = same - (has_returned && count); i < count; i++) {
		const struct inlined_call *call = &calls[instruction->first_inlined + i];
		put_position(sheet, instruction, call->function, call->position, i + 1);
	}
}

static void put_target(struct sheet *sheet, const struct instruction *instruction)
{
	const struct code_body *body = &sheet->function->bodies.items[instruction->body];
	const struct decoded *decoded = &instruction->decoded;
	if (instruction->target_name) {
		buffer_append_string(&sheet->text, "  <");
		sheet_append_name(sheet, bytes_of_string(instruction->target_name), strlen(">"));
		if (instruction->target_offset)
			buffer_printf(&sheet->text, "+0x%" PRIx64, instruction->target_offset);
		buffer_append_char(&sheet->text, '>');
	} else if (decoded->has_target && !decoded->is_indirect && decoded->target >= body->start &&
		   decoded->target < body->end) {
		buffer_append_string(&sheet->text,
				     decoded->target > instruction->address ? "  ↓" : "  ↑");
		if (instruction->target_line)
			buffer_printf(&sheet->text, " line %u", instruction->target_line);
	}
	sheet_end_row(sheet, instruction->target_name ? STYLE_LINK : STYLE_FAINT);
}

static void put_instruction(struct sheet *sheet, const struct instruction *instruction)
{
	const struct cost *cost = &instruction->cost;
	char address[24];
	snprintf(address, sizeof(address), "%" PRIx64, instruction->address);
	sheet_put_figures(sheet, cost, sheet_style_of(cost));
	sheet_put_label(sheet, address);
	sheet_put_loops(sheet, instruction, true);
	struct bytes operands = bytes_of_string(instruction->text);
	struct bytes mnemonic = text_split(&operands, ' ');
	buffer_printf(&sheet->text, "      %-*.*s%s%.*s", operands.size ? MNEMONIC_WIDTH : 0,
		      BYTES_FORMAT(mnemonic), operands.size ? " " : "", BYTES_FORMAT(operands));
	sheet_put(sheet, cost->heat >= 0.5 ? STYLE_STRONG : STYLE_PLAIN);
	put_target(sheet, instruction);
	bool is_as_named =
		cost->shown_callee_count == 1 && instruction->target_name &&
		bytes_is(sheet->view->names[cost->callees.items->name], instruction->target_name);
	if (!is_as_named)
		sheet_put_callees(sheet, cost, instruction, 6);
}

static void put_body(struct sheet *sheet, const struct instruction *instructions, size_t count)
{
	const struct code_body *body = &sheet->function->bodies.items[instructions->body];
	sheet->loop_width = 0;
	for (size_t i = 0; i < count; i++) {
		if (instructions[i].cost.is_shown)
			sheet->loop_width = MAX_OF(sheet->loop_width, instructions[i].loop_depth);
	}
	sheet->loop_width = MIN_OF(sheet->loop_width, MOST_DRAWN_LOOPS);
	sheet->label_width =
		MAX_OF((int)strlen("Address"), snprintf(NULL, 0, "%" PRIx64, body->end));
	sheet_put_headings(sheet, "Address");
	buffer_append_string(&sheet->text, body->module);
	if (body->host) {
		buffer_append_string(&sheet->text, ", inlined into ");
		sheet_append_name(sheet, bytes_of_string(body->host), 0);
	}
	sheet_end_row(sheet, STYLE_STRONG);
	struct fold fold = {0};
	const struct instruction *previous = NULL;
	for (const struct instruction *each = instructions; each < instructions + count; each++) {
		if (sheet_folds_away(&fold, &each->cost))
			continue;
		bool skips =
			previous && previous->address + previous->decoded.size != each->address;
		if (skips && !fold.count) {
			buffer_printf(&sheet->text, "%*s⋮",
				      sheet->has_color + SHARE_WIDTH + 2 * sheet->weight_width +
					      sheet->label_width + 5,
				      "");
			sheet_end_row(sheet, STYLE_FAINT);
		}
		sheet_put_fold(sheet, &fold, "instruction");
		put_positions(sheet, each, skips ? NULL : previous);
		put_instruction(sheet, each);
		previous = each;
	}
	sheet_put_fold(sheet, &fold, "instruction");
}

void annotation_asm_put(struct sheet *sheet)
{
	const struct instruction *all = sheet->function->instructions.items;
	size_t count = sheet->function->instructions.count;
	struct fold cold = {0};
	const char *last_problem = "";
	for (size_t first = 0, end = 0; first < count; first = end) {
		const char *problem = sheet->function->bodies.items[all[first].body].problem;
		bool is_shown = false;
		uint64_t exclusive = 0;
		for (; end < count && all[end].body == all[first].body; end++) {
			is_shown |= all[end].cost.is_shown;
			exclusive += all[end].cost.exclusive;
		}
		if (problem && strcmp(problem, last_problem)) {
			output_char(sheet->output, '\n');
			sheet_put_problem(sheet, "No instructions", last_problem = problem);
		} else if (!problem && is_shown) {
			put_body(sheet, all + first, end - first);
		} else if (!problem) {
			cold.count++;
			cold.exclusive += exclusive;
		}
	}
	if (cold.count)
		output_char(sheet->output, '\n');
	sheet_put_fold(sheet, &cold, "other part");
}
