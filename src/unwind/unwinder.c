#include "unwind/unwinder.h"

#include <pthread.h>

#include "base/map.h"
#include "symbols/cfi/table.h"
#include "unwind/step.h"

static const struct unwind_abi x86_64_abi = {.sp = 7, .fp = 6, .ip = 16};
static const struct unwind_abi x86_abi = {.sp = 4, .fp = 5, .ip = 8, .is_32bit = true};
static const struct unwind_abi arm64_abi = {
	.sp = 31, .fp = 29, .ip = 32, .has_link_register = true};

// The widths of address that arm64 kernels are built for. Above them lies a signature.
static const unsigned arm64_address_bits[] = {52, 48, 47, 42, 39, 36};

enum { X86_AX = 0, X86_CX = 2, SYSCALL_BYTES = 2, CLONE_TAIL_BYTES = 8 };
enum { CACHED_SITES = 1 << 13 };

struct module_rules {
	bool asked, lacks_binary, is_vdso;
	const struct segment_table *segments; // NULL if it has no rules
	struct unwind_table table;
};

// What is known of one address of one process.
struct site {
	uint64_t address;
	uint64_t space_and_version;
	struct unwind_rule rule;
	uint32_t module; // NO_ID if no code is there
};

struct unwinder {
	const struct trace *trace;
	enum architecture architecture;
	struct rule_source source;
	struct unwinder *leader; // a follower has one, and neither a trace nor a source
	pthread_mutex_t lock;	 // a leader's, for changes to `modules`
	VECTOR(struct module_rules) modules;
	u64_vector addresses;
	// The same return addresses recur, so most steps take one look here instead of three
	// searches.
	struct site sites[CACHED_SITES];
};

// One stack's walk.
struct walk {
	struct unwinder *unwinder;
	struct unwind_space space;
	struct unwind_stack stack;
	struct unwind_frame *frame, *caller;
	struct site site; // of `frame`
	bool in_kernel;	  // the sample was taken there
};

struct symfold_error *unwinder_create(const struct trace *trace, struct rule_source source,
				      struct unwinder **out)
{
	TRY(ALLOCATE(*out, 1));
	(*out)->trace = trace;
	(*out)->architecture = trace->architecture;
	(*out)->source = source;
	(*out)->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	return NULL;
}

struct symfold_error *unwinder_create_follower(struct unwinder *leader, struct unwinder **out)
{
	TRY(ALLOCATE(*out, 1));
	(*out)->architecture = leader->architecture;
	(*out)->leader = leader;
	return NULL;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	vector_deinit(&unwinder->modules);
	vector_deinit(&unwinder->addresses);
	free(unwinder);
}

static struct symfold_error *leave_to_leader(void)
{
	return error_create(ERROR_STOP, "the rules are not loaded");
}

static struct symfold_error *keep_rules(struct unwinder *unwinder, uint32_t module,
					struct module_rules rules)
{
	if (module >= unwinder->modules.count)
		TRY(vector_resize(&unwinder->modules, (size_t)module + 1));
	unwinder->modules.items[module] = rules;
	return NULL;
}

static bool has_asked(const struct unwinder *unwinder, uint32_t module)
{
	return module < unwinder->modules.count && unwinder->modules.items[module].asked;
}

static struct symfold_error *copy_rules(struct unwinder *follower, uint32_t module)
{
	struct unwinder *leader = follower->leader;
	pthread_mutex_lock(&leader->lock);
	struct symfold_error *err =
		has_asked(leader, module)
			? keep_rules(follower, module, leader->modules.items[module])
			: leave_to_leader();
	pthread_mutex_unlock(&leader->lock);
	return err;
}

static struct symfold_error *load_rules(struct unwinder *unwinder, uint32_t module)
{
	enum module_form form = unwinder->trace->modules.items[module].form;
	struct module_rules rules = {.asked = true, .is_vdso = form == FORM_VDSO};
	if (form == FORM_ELF || form == FORM_VDSO) {
		const struct index_info *info;
		TRY(unwinder->source.load(unwinder->source.context, unwinder->trace, module,
					  &info));
		rules.lacks_binary = !info;
		if (info) {
			rules.segments = &info->segments;
			rules.table = unwind_table_open(info->unwind_table);
		}
	}
	pthread_mutex_lock(&unwinder->lock);
	struct symfold_error *err = keep_rules(unwinder, module, rules);
	pthread_mutex_unlock(&unwinder->lock);
	return err;
}

static struct symfold_error *look_up_generated(struct walk *walk, struct site *site)
{
	if (walk->unwinder->leader)
		return walk->space.generated_version ? leave_to_leader() : NULL;
	const struct rule_source *source = &walk->unwinder->source;
	return source->find_generated ? source->find_generated(source->context, walk->space.id,
							       site->address, &site->rule)
				      : NULL;
}

static struct symfold_error *look_up_site(struct walk *walk, struct site *site)
{
	uint32_t index = address_space_find(walk->space.code, LAYER_IMAGE, site->address);
	if (index == NO_ID)
		return NULL;
	const struct region *region = &walk->space.regions->items[index];
	struct unwinder *unwinder = walk->unwinder;
	if (!has_asked(unwinder, region->module))
		TRY(unwinder->leader ? copy_rules(unwinder, region->module)
				     : load_rules(unwinder, region->module));
	const struct module_rules *rules = &unwinder->modules.items[region->module];
	site->module = region->module;
	if (!rules->segments)
		return look_up_generated(walk, site);
	uint64_t address;
	if (segment_table_address(rules->segments, region_offset_of(region, site->address),
				  &address))
		site->rule = unwind_table_find(&rules->table, address);
	return NULL;
}

static inline struct symfold_error *find_site(struct walk *walk, uint64_t address, struct site *out)
{
	// One is added so that no key matches an unused slot.
	uint64_t key = map_key(walk->space.id + 1,
			       walk->space.code->version + walk->space.generated_version);
	struct site *cached = &walk->unwinder->sites[hash_u64(address ^ key) % CACHED_SITES];
	if (cached->address == address && cached->space_and_version == key) {
		*out = *cached;
		return NULL;
	}
	*out = (struct site){address, key, .module = NO_ID};
	TRY(look_up_site(walk, out));
	// New code may come to an empty place without a new version.
	if (out->module != NO_ID)
		*cached = *out;
	return NULL;
}

// A recording does not say how wide addresses are, so the widest that holds code is taken.
static struct symfold_error *find_caller_site(struct walk *walk, struct site *out)
{
	struct unwind_frame *caller = walk->caller;
	TRY(find_site(walk, caller->ip - !caller->interrupted, out));
	for (size_t i = 0; out->module == NO_ID && walk->stack.abi.has_link_register &&
			   i < ARRAY_LENGTH(arm64_address_bits);
	     i++) {
		uint64_t stripped = caller->ip & ((UINT64_C(1) << arm64_address_bits[i]) - 1);
		TRY(find_site(walk, stripped - !caller->interrupted, out));
	}
	return NULL;
}

// Samples in the kernel stop just after a `syscall`, which leaves that address in
// rcx. glibc's rules end there in the return from a signal handler, and one
// instruction sooner in clone(), after which the child has no caller.
static struct symfold_error *borrow_rule_of_system_call(struct walk *walk)
{
	const struct unwind_frame *frame = walk->frame;
	uint64_t after = frame->registers[X86_CX];
	if (walk->site.rule.data || walk->stack.abi.has_link_register || walk->stack.abi.is_32bit ||
	    !frame_knows(frame, X86_CX) || !frame_knows(frame, X86_AX) ||
	    frame->ip - after > CLONE_TAIL_BYTES)
		return NULL;
	struct site at, before;
	TRY(find_site(walk, after - SYSCALL_BYTES, &at));
	TRY(find_site(walk, after - SYSCALL_BYTES - 1, &before));
	if (at.rule.data)
		walk->site.rule = frame->ip == after ? at.rule : walk->site.rule;
	else if (before.rule.data && !frame->registers[X86_AX])
		walk->site.rule.flags = UNWIND_OUTERMOST;
	else
		walk->site.rule = before.rule;
	return NULL;
}

static enum truncation lack_of_rules(const struct walk *walk)
{
	if (walk->site.module == NO_ID)
		return TRUNCATION_BAD_FRAME;
	return walk->unwinder->modules.items[walk->site.module].lacks_binary ? TRUNCATION_NO_BINARY
									     : TRUNCATION_NO_RULES;
}

static enum truncation step(struct walk *walk)
{
	const struct unwind_rule *rule = &walk->site.rule;
	if ((!rule->data || rule->flags & UNWIND_SIGNAL_FRAME) &&
	    step_over_arm64_signal(&walk->stack, walk->frame, walk->caller))
		return TRUNCATION_NONE;
	if (rule->data)
		return step_by_rule(&walk->stack, walk->frame, rule, walk->caller);
	enum truncation fault = step_by_frame_pointer(&walk->stack, walk->frame, walk->caller);
	enum truncation lack = lack_of_rules(walk);
	if (fault == TRUNCATION_STACK_SIZE && lack == TRUNCATION_NO_RULES)
		return fault;
	return fault ? lack : TRUNCATION_NONE;
}

// Takes the result of a step, and finds the caller's site or says why there is none.
static struct symfold_error *check_step(struct walk *walk, enum truncation fault, struct site *site,
					enum truncation *out)
{
	if (!fault)
		TRY(find_caller_site(walk, site));
	if (!fault && site->module == NO_ID)
		fault = walk->site.rule.data ? TRUNCATION_BAD_FRAME : lack_of_rules(walk);
	*out = fault;
	return NULL;
}

static bool may_be_in_x86_system_call(const struct walk *walk)
{
	return walk->stack.abi.is_32bit && walk->frame->interrupted && !walk->site.rule.data &&
	       walk->site.module != NO_ID &&
	       walk->unwinder->modules.items[walk->site.module].is_vdso;
}

static struct symfold_error *find_caller(struct walk *walk, struct site *site, enum truncation *out)
{
	// The vdso's other functions keep frame pointers, and do not enter the kernel.
	if (UNLIKELY(may_be_in_x86_system_call(walk))) {
		TRY(check_step(walk, walk->in_kernel ? TRUNCATION_NO_BINARY : step(walk), site,
			       out));
		if (!*out)
			return NULL;
		enum truncation fault =
			step_out_of_x86_system_call(&walk->stack, walk->frame, walk->caller);
		return check_step(walk, fault, site, out);
	}
	TRY(check_step(walk, step(walk), site, out));
	if (!*out || *out == TRUNCATION_STACK_SIZE || !(walk->site.rule.flags & UNWIND_FALLIBLE))
		return NULL;
	walk->site.rule = (struct unwind_rule){0};
	return check_step(walk, step(walk), site, out);
}

// Appends the callers of the last address.
static struct symfold_error *walk_callers(struct walk *walk, enum truncation *out)
{
	u64_vector *addresses = &walk->unwinder->addresses;
	// All frames but the first take a word of the stack at least, so more means a loop.
	size_t most = walk->stack.bytes.size / abi_word_bytes(walk->stack.abi) + 2;
	TRY(vector_reserve(addresses, most));
	*out = TRUNCATION_NONE;
	while (!(walk->site.rule.flags & UNWIND_OUTERMOST)) {
		struct site site = {.module = NO_ID};
		*out = TRUNCATION_BAD_FRAME;
		if (most--)
			TRY(find_caller(walk, &site, out));
		if (*out)
			return NULL;
		// A handler "returns" to the trampoline's first instruction, with no call before
		// it.
		if (walk->caller->interrupted && !walk->frame->interrupted)
			++*vector_last(addresses);
		addresses->items[addresses->count++] = site.address;
		struct unwind_frame *done = walk->frame;
		walk->frame = walk->caller;
		walk->caller = done;
		walk->site = site;
	}
	return NULL;
}

static const struct unwind_abi *abi_of(enum architecture architecture,
				       const struct saved_context *context)
{
	if (architecture == ARCHITECTURE_X86_64 || architecture == ARCHITECTURE_X86)
		return context->is_32bit ? &x86_abi : &x86_64_abi;
	return architecture == ARCHITECTURE_ARM64 && !context->is_32bit ? &arm64_abi : NULL;
}

static struct symfold_error *unwind_user_half(struct unwinder *unwinder, struct unwind_space space,
					      const struct event_stack *stack, struct unwound *out)
{
	const struct saved_context *context = stack->context;
	const struct unwind_abi *abi = abi_of(unwinder->architecture, context);
	struct unwind_frame frames[2] = {
		{.ip = context->ip, .known = context->present, .interrupted = true}};
	if (!abi || !context->ip || !frame_knows(frames, abi->sp)) {
		out->truncation = abi ? TRUNCATION_STACK_NOT_SAVED : TRUNCATION_ARCHITECTURE;
		return NULL;
	}
	memcpy(frames->registers, context->registers, sizeof(frames->registers));
	struct walk walk = {
		.unwinder = unwinder,
		.space = space,
		.stack = {*abi, context->registers[abi->sp], context->stack,
			  context->stack_was_cut},
		.frame = &frames[0],
		.caller = &frames[1],
		.in_kernel = stack->kernel_depth,
	};
	TRY(find_site(&walk, context->ip, &walk.site));
	TRY(borrow_rule_of_system_call(&walk));
	TRY(walk_callers(&walk, &out->truncation));
	out->last_module = walk.site.module;
	return NULL;
}

// A function that has no frame record yet, or never has one, hides its caller from a chain of
// frame pointers. The link register has that caller, but is stale anywhere else.
static struct symfold_error *add_leafs_caller(struct unwinder *unwinder, struct unwind_space space,
					      const struct event_stack *stack)
{
	u64_vector *addresses = &unwinder->addresses;
	size_t leaf = stack->kernel_depth;
	struct unwind_frame frame = {.known = stack->context->present}, caller;
	memcpy(frame.registers, stack->context->registers, sizeof(frame.registers));
	struct walk walk = {.unwinder = unwinder,
			    .space = space,
			    .stack.abi = arm64_abi,
			    .frame = &frame,
			    .caller = &caller};
	TRY(find_site(&walk, addresses->items[leaf], &walk.site));
	if (!step_by_link_register(&frame, &walk.site.rule, &caller))
		return NULL;
	struct site site;
	TRY(find_caller_site(&walk, &site));
	uint64_t return_address = site.address + 1;
	if (site.module == NO_ID ||
	    (leaf + 1 < addresses->count && addresses->items[leaf + 1] == return_address))
		return NULL;
	TRY(vector_push(addresses, return_address));
	uint64_t *callers = addresses->items + leaf + 1;
	memmove(callers + 1, callers, (addresses->count - leaf - 2) * sizeof(*callers));
	callers[0] = return_address;
	return NULL;
}

struct symfold_error *unwinder_unwind(struct unwinder *unwinder, struct unwind_space space,
				      const struct event_stack *stack, struct unwound *out)
{
	u64_vector *addresses = &unwinder->addresses;
	addresses->count = 0;
	// After the kernel's frames, the reader gives a chain or the innermost user address alone.
	TRY(vector_append(addresses, stack->addresses, stack->depth));
	*out = (struct unwound){.last_module = NO_ID};
	bool has_chain = stack->context->completes_chain;
	TRY(has_chain ? add_leafs_caller(unwinder, space, stack)
		      : unwind_user_half(unwinder, space, stack, out));
	out->stack = (struct event_stack){.addresses = addresses->items,
					  .depth = (uint32_t)addresses->count,
					  .kernel_depth = stack->kernel_depth,
					  .kernel_returns = stack->kernel_returns,
					  .user_returns = has_chain};
	return NULL;
}
