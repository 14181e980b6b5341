#include "symbols/cfi/stub_rules.h"

#include <elf.h>

enum { X86_STUB_BYTES = 16, ARM64_RESOLVER_BYTES = 32, ENTRY_BYTES = 64 };

#define X86_PUSH_MEMORY "\xff\x35"
#define X86_PUSH_AT_EBX "\xff\xb3"
#define X86_ENDBR "\xf3\x0f\x1e"
// nop; mov $15, %rax; syscall
#define X86_64_SIGNAL_RETURN "\x90\x48\xc7\xc0\x0f\0\0\0\x0f\x05"
#define ARM64_PUSH_X16_X30 UINT32_C(0xa9bf7bf0)

struct unwind_registers stub_rules_registers(uint16_t machine)
{
	if (machine == EM_X86_64)
		return (struct unwind_registers){
			.sp = 7, .fp = 6, .return_address = 16, .entry_depth = 8};
	if (machine == EM_386)
		return (struct unwind_registers){
			.sp = 4, .fp = 5, .return_address = 8, .entry_depth = 4};
	return (struct unwind_registers){.sp = 31, .fp = 29, .return_address = 30};
}

// From `start` on, `depth` bytes are on the stack and the return address is the topmost.
static struct symfold_error *add_row(struct unwind_builder *builder, uint16_t machine,
				     uint64_t start, int64_t depth)
{
	struct unwind_registers registers = stub_rules_registers(machine);
	struct unwind_draft rule = {
		.return_register = registers.return_address,
		.cfa = {UNWIND_IS_REGISTER, registers.sp, depth},
	};
	if (depth)
		unwind_draft_set(&rule, rule.return_register, UNWIND_AT_OFFSET,
				 machine == EM_386 ? -4 : -8);
	return unwind_builder_add_row(builder, start, &rule);
}

// A lazy stub pushes its number and jumps to the first, which pushes the module's.
static struct symfold_error *add_x86_plt(struct unwind_builder *builder, uint16_t machine,
					 uint64_t address, struct bytes code)
{
	int64_t word = stub_rules_registers(machine).entry_depth;
	bool is_lazy = bytes_starts_with(code, X86_PUSH_MEMORY) ||
		       bytes_starts_with(code, X86_PUSH_AT_EBX);
	if (!is_lazy || code.size % X86_STUB_BYTES)
		return add_row(builder, machine, address, word);
	TRY(add_row(builder, machine, address, 2 * word));
	TRY(add_row(builder, machine, address + 6, 3 * word));
	for (size_t at = X86_STUB_BYTES; at < code.size; at += X86_STUB_BYTES) {
		size_t pushed = bytes_starts_with(bytes_skip(code, at), X86_ENDBR) ? 9 : 11;
		TRY(add_row(builder, machine, address + at, word));
		TRY(add_row(builder, machine, address + at + pushed, 2 * word));
	}
	return NULL;
}

// Only the first stub pushes, perhaps after a landing pad.
static struct symfold_error *add_arm64_plt(struct unwind_builder *builder, uint64_t address,
					   struct bytes code)
{
	TRY(add_row(builder, EM_AARCH64, address, 0));
	for (size_t at = 0; at <= 4 && code.size > ARM64_RESOLVER_BYTES; at += 4) {
		if (load_le32(code.data + at) != ARM64_PUSH_X16_X30)
			continue;
		TRY(add_row(builder, EM_AARCH64, address + at + 4, 16));
		return add_row(builder, EM_AARCH64, address + ARM64_RESOLVER_BYTES, 0);
	}
	return NULL;
}

struct symfold_error *stub_rules_add_plt(struct unwind_builder *builder, uint16_t machine,
					 uint64_t address, struct bytes code)
{
	if (!unwind_builder_wants(builder, address, address + code.size))
		return NULL;
	TRY(unwind_builder_add_function(builder, address, address + code.size));
	return machine == EM_AARCH64 ? add_arm64_plt(builder, address, code)
				     : add_x86_plt(builder, machine, address, code);
}

struct symfold_error *stub_rules_add_signal_return(struct unwind_builder *builder, uint16_t machine,
						   uint64_t address, struct bytes code)
{
	// The stack pointer is at a ucontext_t, which holds the registers of these numbers.
	static const uint8_t saved[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16};
	enum { SAVED_OFFSET = 40 };
	struct bytes wanted = BYTES_LITERAL(X86_64_SIGNAL_RETURN);
	const uint8_t *found = memmem(code.data, code.size, wanted.data, wanted.size);
	if (!found || machine != EM_X86_64)
		return NULL;
	struct unwind_registers registers = stub_rules_registers(machine);
	struct unwind_draft rule = {
		.flags = UNWIND_SIGNAL_FRAME,
		.return_register = registers.return_address,
		.cfa = {UNWIND_IS_REGISTER, registers.sp},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(saved); i++)
		unwind_draft_set(&rule, saved[i], UNWIND_AT_OFFSET,
				 (int64_t)(SAVED_OFFSET + 8 * i));
	uint64_t start = address + (uint64_t)(found - code.data);
	if (!unwind_builder_wants(builder, start, start + wanted.size))
		return NULL;
	TRY(unwind_builder_add_function(builder, start, start + wanted.size));
	return unwind_builder_add_row(builder, start, &rule);
}

static struct symfold_error *add_root(struct unwind_builder *builder, uint64_t start, uint64_t end)
{
	if (!unwind_builder_wants(builder, start, end))
		return NULL;
	TRY(unwind_builder_add_function(builder, start, end));
	return unwind_builder_add_row(builder, start,
				      &(struct unwind_draft){.flags = UNWIND_OUTERMOST});
}

struct symfold_error *stub_rules_add_entry(struct unwind_builder *builder, uint64_t address)
{
	// With no rules anywhere after it, nothing tells where its neighbours start.
	const struct range *next = range_map_next(&builder->functions, address);
	return next ? add_root(builder, address, MIN_OF(next->start, address + ENTRY_BYTES)) : NULL;
}

struct symfold_error *stub_rules_add_go_root(struct unwind_builder *builder,
					     const struct index_symbol *symbol)
{
	if (!bytes_starts_with(symbol->name, "runtime."))
		return NULL;
	struct bytes name = bytes_without_suffix(symbol->name, ".abi0");
	bool is_root = bytes_is(name, "runtime.goexit") || bytes_is(name, "runtime.mstart") ||
		       bytes_is(name, "runtime.rt0_go");
	return is_root ? add_root(builder, symbol->start, symbol->start + symbol->size) : NULL;
}
