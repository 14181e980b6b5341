#include "symbols/cfi/inferred_rules.h"

#include <elf.h>

#include "base/limits.h"
#include "base/map.h"
#include "symbols/cfi/instruction.h"
#include "symbols/cfi/stub_rules.h"

// A shorter gap between functions is their alignment.
enum { LEAST_GAP_BYTES = 16 };

struct visit {
	uint64_t address;
	struct frame_shape shape; // before the instruction
	unsigned size;
	// Only padding lies between it and a call, which may be one that never returns.
	bool follows_call;
};

struct call {
	uint64_t callee, next; // `next` is the first instruction after it that is no padding
};

// Decoding is most of the work, and code repeats the same few thousand instructions. So those of up
// to eight bytes are remembered, each in the slot that its first four bytes choose.
enum { REMEMBERED_BITS = 14 };

struct remembered {
	uint64_t bytes;
	struct instruction instruction; // its size is 0 in an empty slot
};

struct inference {
	struct unwind_builder *builder;
	const struct code_section *section;
	instruction_decoder *decode;
	struct unwind_registers registers;
	uint64_t instructions_left;
	struct remembered *remembered;
	struct map entries, never_returning; // sets of addresses
	VECTOR(struct call) calls;
	u64_vector possible_entries;

	// The function at hand.
	VECTOR(struct visit) visits, pending;
	struct map visit_of_address;
	struct range gap; // the last that was found to lack rules
	bool is_guess, returns, is_contradicted;
};

static void inference_deinit(struct inference *inference)
{
	free(inference->remembered);
	map_deinit(&inference->entries);
	map_deinit(&inference->never_returning);
	vector_deinit(&inference->calls);
	vector_deinit(&inference->possible_entries);
	vector_deinit(&inference->visits);
	vector_deinit(&inference->pending);
	map_deinit(&inference->visit_of_address);
}

static bool lacks_rules(const struct inference *inference, uint64_t address)
{
	return address - inference->section->address < inference->section->code.size &&
	       unwind_builder_wants(inference->builder, address, address + 1);
}

// The same, for the function at hand. That mostly lies in one gap, which saves a search for each
// of its instructions.
static bool path_lacks_rules(struct inference *inference, uint64_t address)
{
	if (address >= inference->gap.start && address < inference->gap.end)
		return true;
	if (!lacks_rules(inference, address))
		return false;
	const struct range *next = range_map_next(&inference->builder->functions, address);
	uint64_t end = saturating_add(inference->section->address, inference->section->code.size);
	end = next ? MIN_OF(next->start, end) : end;
	if (unwind_builder_wants(inference->builder, address, end))
		inference->gap = (struct range){address, end};
	return true;
}

static bool decode_at(struct inference *inference, uint64_t address, struct frame_shape *shape,
		      struct instruction *out)
{
	if (!inference->instructions_left)
		return false;
	inference->instructions_left--;
	struct bytes code =
		bytes_skip(inference->section->code, address - inference->section->address);
	if (code.size < sizeof(uint64_t))
		return inference->decode(code, address, shape, out);

	uint64_t bytes = load_le64(code.data);
	struct remembered *slot =
		&inference->remembered[hash_u64((uint32_t)bytes) % (1 << REMEMBERED_BITS)];
	*out = slot->instruction;
	if (out->size && !((slot->bytes ^ bytes) << (64 - 8 * out->size)) &&
	    (!shape || out->leaves_frame_alone))
		return true;
	if (!inference->decode(code, address, shape, out))
		return false;
	// A target depends on where the instruction lies.
	if (!out->target && out->size <= sizeof(bytes))
		*slot = (struct remembered){bytes, *out};
	return true;
}

static struct symfold_error *find_entries_in_gap(struct inference *inference, uint64_t address,
						 uint64_t end)
{
	uint64_t callee = 0;
	for (bool may_be_entry = true; address < end && inference->instructions_left;) {
		struct instruction instruction;
		if (!decode_at(inference, address, NULL, &instruction))
			instruction = (struct instruction){.flow = FLOW_PADDING, .size = 1};
		enum flow flow = instruction.flow;
		if (flow == FLOW_CALL && lacks_rules(inference, instruction.target))
			TRY(map_set(&inference->entries, instruction.target, 0));
		if (callee && flow != FLOW_PADDING)
			TRY(vector_push(&inference->calls, (struct call){callee, address}));
		if (flow != FLOW_PADDING)
			callee = flow == FLOW_CALL ? instruction.target : 0;
		if (may_be_entry && flow != FLOW_PADDING && flow != FLOW_STOP)
			TRY(vector_push(&inference->possible_entries, address));
		if (flow != FLOW_PADDING)
			may_be_entry =
				flow == FLOW_JUMP || flow == FLOW_RETURN || flow == FLOW_STOP;
		address += instruction.size;
	}
	return NULL;
}

static struct symfold_error *find_entries(struct inference *inference)
{
	const struct code_section *section = inference->section;
	uint64_t end = saturating_add(section->address, section->code.size);
	symbol_list symbols = section->symbols;
	for (size_t i = VECTOR_PARTITION(symbol, &symbols, symbol->start < section->address);
	     i < symbols.count && symbols.items[i].start < end; i++) {
		// gcc's `f.cold` is a part of `f`, and is entered with the frame of `f` in place.
		struct bytes name = symbols.items[i].name;
		if (lacks_rules(inference, symbols.items[i].start) &&
		    !(name.size && memmem(name.data, name.size, ".cold", strlen(".cold"))))
			TRY(map_set(&inference->entries, symbols.items[i].start, 0));
	}
	for (uint64_t start = section->address; start < end;) {
		const struct range *next = range_map_next(&inference->builder->functions, start);
		struct range ruled = next ? *next : (struct range){end, end};
		uint64_t gap_end = MIN_OF(ruled.start, end);
		if (gap_end > start && gap_end - start >= LEAST_GAP_BYTES) {
			struct bytes rest = bytes_skip(section->code, start - section->address);
			TRY(stub_rules_add_signal_return(inference->builder, section->machine,
							 start, bytes_head(rest, gap_end - start)));
			TRY(find_entries_in_gap(inference, start, gap_end));
		}
		start = ruled.end;
	}
	return NULL;
}

// No function runs on into another, so a call that ends one is to a function such as abort().
static struct symfold_error *find_calls_that_never_return(struct inference *inference)
{
	VECTOR_FOR_EACH(call, &inference->calls) {
		if (map_find(&inference->entries, call->next))
			TRY(map_set(&inference->never_returning, call->callee, 0));
	}
	VECTOR_FOR_EACH(call, &inference->calls) {
		if (map_find(&inference->never_returning, call->callee))
			TRY(vector_push(&inference->possible_entries, call->next));
	}
	return NULL;
}

static bool shapes_agree(const struct frame_shape *a, const struct frame_shape *b)
{
	return a->saved_fp_depth == b->saved_fp_depth && a->lost_fp == b->lost_fp &&
	       a->has_frame_pointer == b->has_frame_pointer &&
	       (a->has_frame_pointer || a->sp_depth == b->sp_depth);
}

// Whether the path goes on to an instruction that is new, and is this function's.
static bool leads_on(struct inference *inference, const struct visit *visit)
{
	const struct frame_shape *shape = &visit->shape;
	int64_t entry_depth = inference->registers.entry_depth;
	uint32_t earlier = map_find_id(&inference->visit_of_address, visit->address);
	if (earlier != NO_ID) {
		inference->is_contradicted |=
			!visit->follows_call &&
			!shapes_agree(&inference->visits.items[earlier].shape, shape);
		return false;
	}
	if (inference->visits.count && map_find(&inference->entries, visit->address)) {
		// A tail call shows that the frame is empty, as a return does.
		bool is_tail_call = !visit->follows_call && shape->sp_depth == entry_depth;
		inference->returns |= is_tail_call;
		if (is_tail_call || visit->follows_call)
			return false;
	}
	// A true entry may pop its own return address, as vfork() does.
	if (shape->sp_depth < entry_depth) {
		inference->is_contradicted |= inference->is_guess;
		return false;
	}
	return (shape->has_frame_pointer || shape->sp_depth != DEPTH_UNKNOWN) &&
	       path_lacks_rules(inference, visit->address);
}

static struct symfold_error *follow_path(struct inference *inference, struct visit visit)
{
	int64_t entry_depth = inference->registers.entry_depth;
	while (leads_on(inference, &visit)) {
		struct visit next = {.shape = visit.shape};
		struct instruction instruction;
		if (!decode_at(inference, visit.address, &next.shape, &instruction)) {
			inference->is_contradicted |= !visit.follows_call;
			return NULL;
		}
		visit.size = instruction.size;
		TRY(map_set(&inference->visit_of_address, visit.address, inference->visits.count));
		TRY(vector_push(&inference->visits, visit));

		enum flow flow = instruction.flow;
		bool is_empty = visit.shape.sp_depth == entry_depth;
		inference->returns |= flow == FLOW_RETURN;
		inference->is_contradicted |= flow == FLOW_RETURN && !is_empty;
		// Compilers align the stack before a call, so this is the middle of a function.
		inference->is_contradicted |= flow == FLOW_CALL && is_empty && inference->is_guess;
		next.address = instruction.target;
		if (instruction.target && (flow == FLOW_BRANCH || flow == FLOW_JUMP))
			TRY(vector_push(&inference->pending, next));
		if (flow == FLOW_JUMP || flow == FLOW_RETURN || flow == FLOW_STOP ||
		    (flow == FLOW_CALL &&
		     map_find(&inference->never_returning, instruction.target)))
			return NULL;
		next.address = visit.address + visit.size;
		next.follows_call =
			flow == FLOW_CALL || (flow == FLOW_PADDING && visit.follows_call);
		visit = next;
	}
	return NULL;
}

static struct symfold_error *add_row(struct inference *inference, const struct visit *visit)
{
	struct unwind_registers registers = inference->registers;
	const struct frame_shape *shape = &visit->shape;
	struct unwind_draft rule = {
		.flags = UNWIND_FALLIBLE,
		.return_register = registers.return_address,
		.cfa = {UNWIND_IS_REGISTER, registers.sp, shape->sp_depth},
	};
	if (shape->has_frame_pointer)
		rule.cfa = (struct unwind_value){UNWIND_IS_REGISTER, registers.fp,
						 shape->saved_fp_depth};
	if (registers.entry_depth)
		unwind_draft_set(&rule, registers.return_address, UNWIND_AT_OFFSET,
				 -registers.entry_depth);
	if (shape->saved_fp_depth)
		unwind_draft_set(&rule, registers.fp, UNWIND_AT_OFFSET, -shape->saved_fp_depth);
	else if (shape->lost_fp)
		unwind_draft_set(&rule, registers.fp, UNWIND_UNDEFINED, 0);
	return unwind_builder_add_row(inference->builder, visit->address, &rule);
}

static int compare_visits(const void *a, const void *b)
{
	return COMPARE(((const struct visit *)a)->address, ((const struct visit *)b)->address);
}

// Each run of adjacent instructions is a function to the builder.
static struct symfold_error *add_rows(struct inference *inference)
{
	vector_sort(&inference->visits, compare_visits);
	const struct visit *visits = inference->visits.items;
	for (size_t first = 0, after; first < inference->visits.count; first = after) {
		uint64_t start = visits[first].address, end = start;
		for (after = first;
		     after < inference->visits.count && visits[after].address == end;)
			end += visits[after++].size;
		if (!unwind_builder_wants(inference->builder, start, end))
			continue;
		TRY(unwind_builder_add_function(inference->builder, start, end));
		for (size_t i = first; i < after; i++) {
			if (i == first || !shapes_agree(&visits[i - 1].shape, &visits[i].shape))
				TRY(add_row(inference, &visits[i]));
		}
	}
	return NULL;
}

static struct symfold_error *infer_function(struct inference *inference, uint64_t entry,
					    bool is_guess)
{
	map_deinit(&inference->visit_of_address);
	inference->visit_of_address = (struct map){0};
	inference->visits.count = inference->pending.count = 0;
	inference->gap = (struct range){0};
	inference->is_guess = is_guess;
	inference->returns = inference->is_contradicted = false;
	struct visit first = {.address = entry, .shape.sp_depth = inference->registers.entry_depth};
	TRY(follow_path(inference, first));
	while (inference->pending.count && !inference->is_contradicted)
		TRY(follow_path(inference, inference->pending.items[--inference->pending.count]));
	bool is_sound = !inference->is_contradicted && (inference->returns || !is_guess);
	return is_sound ? add_rows(inference) : NULL;
}

struct symfold_error *inferred_rules_add(struct unwind_builder *builder,
					 const struct code_section *section)
{
	SCOPED_VALUE(inference_deinit)
	struct inference inference = {
		.builder = builder,
		.section = section,
		.decode = section->machine == EM_X86_64 ? instruction_decode_x86_64
			  : section->machine == EM_386	? instruction_decode_x86
							: instruction_decode_arm64,
		.registers = stub_rules_registers(section->machine),
		.instructions_left = LIMIT_UNWIND_INFERRED_INSTRUCTIONS / 2,
	};
	TRY(ALLOCATE(inference.remembered, 1 << REMEMBERED_BITS));
	TRY(find_entries(&inference));
	TRY(find_calls_that_never_return(&inference));
	inference.instructions_left += LIMIT_UNWIND_INFERRED_INSTRUCTIONS / 2;
	VECTOR_FOR_EACH(entry, &inference.entries.entries)
		TRY(infer_function(&inference, entry->key, false));
	VECTOR_FOR_EACH(entry, &inference.possible_entries)
		TRY(infer_function(&inference, *entry, true));
	return NULL;
}
