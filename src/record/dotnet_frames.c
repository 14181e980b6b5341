#include "record/dotnet_frames.h"

#include "record/x86_rule.h"

void dotnet_frames_deinit(struct dotnet_frames *frames)
{
	VECTOR_FOR_EACH(process, &frames->processes)
		range_map_deinit(&process->methods);
	vector_deinit(&frames->processes);
	map_deinit(&frames->index_of_pid);
}

struct symfold_error *dotnet_frames_add_process(struct dotnet_frames *frames, uint32_t pid)
{
	TRY(vector_push(&frames->processes, (struct dotnet_process){.map.pid = pid}));
	return map_set(&frames->index_of_pid, pid, frames->processes.count - 1);
}

// The runtime lists a method before it runs it, so the lines so far are enough.
static struct symfold_error *read_new_methods(struct dotnet_process *process)
{
	SCOPED_VALUE(jit_methods_deinit) struct jit_methods methods = {0};
	TRY(map_tail_read(&process->map, &methods));
	VECTOR_FOR_EACH(method, &methods.list)
		TRY(range_map_set(&process->methods,
				  (struct range){method->start, method->end,
						 bytes_ends_with(method->name, "OSR]")}));
	return NULL;
}

// The first frame's size is not known, so this looks up the stack for the other copy of the saved
// frame pointer. The limit on an expression's steps ends the search after some 600 bytes, and the
// unwinder then follows the frame pointer as for any other method.
static struct unwind_rule replaced_frame_rule(void)
{
	enum { EXPRESSION_BYTES = 17, LOOP_BYTES = 10 };
	// clang-format off
	static const uint8_t rule[X86_RULE_EXPRESSION_OFFSET + EXPRESSION_BYTES] = {
		X86_RULE_HEADER,
		X86_RECIPE(0, UNWIND_IS_EXPRESSION, EXPRESSION_BYTES, X86_RULE_EXPRESSION_OFFSET),
		X86_RECIPE(X86_RBP, UNWIND_AT_OFFSET, 0, -16),
		X86_RECIPE(X86_RETURN_ADDRESS, UNWIND_AT_OFFSET, 0, -8),
		// saved = *rbp; at = rbp;
		OP_BREG0 + X86_RBP, 0, OP_DEREF, OP_BREG0 + X86_RBP, 0,
		// do at += 16; while (*at != saved);
		OP_PLUS_UCONST, 16, OP_DUP, OP_DEREF, OP_PICK, 2, OP_NE,
		OP_BRA, (uint8_t)-LOOP_BYTES, 0xff,
		// The CFA is at + 16.
		OP_PLUS_UCONST, 16,
	};
	// clang-format on
	return x86_rule_of(rule, sizeof(rule));
}

struct symfold_error *dotnet_frames_find_rule(struct dotnet_frames *frames, uint32_t pid,
					      uint64_t address, struct unwind_rule *out)
{
	uint32_t index = map_find_id(&frames->index_of_pid, pid);
	if (index == NO_ID)
		return NULL;
	struct dotnet_process *process = &frames->processes.items[index];
	if (!range_map_find(&process->methods, address))
		TRY(read_new_methods(process));
	const struct range *method = range_map_find(&process->methods, address);
	if (method && method->value)
		*out = replaced_frame_rule();
	return NULL;
}
