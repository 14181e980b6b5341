#include "profile/unwinding.h"

#include "symbols/index/index.h"

void unwinding_deinit(struct unwinding *unwinding)
{
	unwinder_destroy(TAKE(unwinding->unwinder));
}

static struct symfold_error *load_rules(void *context, const struct trace *trace, uint32_t module,
					const struct index_info **out)
{
	const struct unwinding *unwinding = context;
	if (!unwinding->symbolizer)
		return error_create(ERROR_CANCELLED, "unwinding needs symbols");
	return symbolizer_load_unwind_rules(unwinding->symbolizer, trace, module, out);
}

static struct symfold_error *find_generated_rule(void *context, uint32_t space, uint64_t address,
						 struct unwind_rule *out)
{
	const struct unwinding *unwinding = context;
	return jit_code_find_rule(unwinding->jit, space - 1, address, out);
}

void unwinding_tally_add(struct unwinding_tally *tally, const struct saved_context *context,
			 const struct unwound *unwound)
{
	// Nothing shows whether a chain of frame pointers reached its root.
	if (context->completes_chain)
		return;
	tally->stacks[unwound->truncation]++;
	if (unwound->truncation == TRUNCATION_STACK_SIZE)
		tally->stack_size = MAX_OF(tally->stack_size, context->stack.size);
	if (unwound->truncation != TRUNCATION_NO_BINARY)
		return;
	if (!tally->missing_module_lead)
		tally->missing_module = unwound->last_module;
	if (tally->missing_module == unwound->last_module)
		tally->missing_module_lead++;
	else
		tally->missing_module_lead--;
}

struct symfold_error *unwinding_start(struct unwinding *unwinding)
{
	if (unwinding->unwinder)
		return NULL;
	return unwinder_create(unwinding->locations->processes->trace,
			       (struct rule_source){load_rules, find_generated_rule, unwinding},
			       &unwinding->unwinder);
}

struct unwind_space unwinding_space(const struct unwinding *unwinding, uint32_t space)
{
	const struct locations *locations = unwinding->locations;
	return (struct unwind_space){space, &locations->spaces.items[space].code,
				     &locations->regions, unwinding->jit->rules_version};
}

struct symfold_error *unwinding_apply(struct unwinding *unwinding, uint32_t space,
				      const struct event_stack *stack,
				      struct unwinding_tally *tally, struct unwound *out)
{
	TRY(unwinding_start(unwinding));
	TRY(unwinder_unwind(unwinding->unwinder, unwinding_space(unwinding, space), stack, out));
	unwinding_tally_add(tally, stack->context, out);
	return NULL;
}

uint64_t unwinding_tally_total(const struct unwinding_tally *tally)
{
	uint64_t total = 0;
	for (size_t cause = 0; cause < TRUNCATION_COUNT; cause++)
		total += tally->stacks[cause];
	return total;
}
