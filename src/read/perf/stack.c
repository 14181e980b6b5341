#include "read/perf/stack.h"

// If this much is waiting, the chain that holds everything up was lost.
enum { MOST_DEFERRED_BYTES = 64 << 20 };

// Stands for a guest's or a hypervisor's frames, which the host's maps must not name.
enum { FOREIGN_ADDRESS = 1 };

enum { X86_IP_BIT = 8, ARM64_LR_BIT = 30, ARM64_IP_BIT = 32, ARM_IP_BIT = 15, X86_64_R8_BIT = 16 };

struct deferred_chain {
	size_t size;
	uint8_t entries[];
};

static struct deferred_chain *chain_in_slot(const uint64_t *slot)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the map's values are pointers
	return slot ? (struct deferred_chain *)(uintptr_t)*slot : NULL;
}

void perf_stacks_deinit(struct perf_stacks *stacks)
{
	VECTOR_FOR_EACH(entry, &stacks->deferred.entries)
		free(chain_in_slot(&entry->value));
	map_deinit(&stacks->deferred);
	vector_deinit(&stacks->addresses);
}

struct symfold_error *perf_stacks_keep_deferred(struct perf_stacks *stacks, uint64_t cookie,
						struct bytes entries)
{
	uint64_t *slot;
	TRY(map_slot(&stacks->deferred, cookie, &slot));
	if (*slot)
		return NULL;
	struct deferred_chain *chain = malloc(sizeof(*chain) + entries.size);
	if (!chain)
		return error_no_memory();
	chain->size = entries.size;
	memcpy(chain->entries, entries.data, entries.size);
	stacks->deferred_bytes += sizeof(*chain) + entries.size;
	*slot = (uintptr_t)chain;
	return NULL;
}

void perf_stacks_drop_deferred(struct perf_stacks *stacks, uint64_t cookie)
{
	struct deferred_chain *chain = chain_in_slot(map_find(&stacks->deferred, cookie));
	if (!chain)
		return;
	stacks->deferred_bytes -= sizeof(*chain) + chain->size;
	map_remove(&stacks->deferred, cookie);
	free(chain);
}

// The cookie in the chain's last entry, or NULL.
static const uint8_t *find_cookie(struct bytes chain)
{
	return chain.size >= 16 &&
			       load_le64(chain.data + chain.size - 16) == PERF_CONTEXT_USER_DEFERRED
		       ? chain.data + chain.size - 8
		       : NULL;
}

bool perf_stacks_awaits_chain(const struct perf_stacks *stacks, const struct perf_sample *sample)
{
	const uint8_t *cookie = find_cookie(sample->chain);
	return cookie && !map_find(&stacks->deferred, load_le64(cookie)) &&
	       stacks->deferred_bytes < MOST_DEFERRED_BYTES;
}

enum architecture perf_architecture_of_registers(uint64_t register_mask)
{
	if (register_mask == 0xff0fff)
		return ARCHITECTURE_X86_64;
	return (register_mask & ~(UINT64_C(1) << 46)) == 0x1ffffffff ? ARCHITECTURE_ARM64
								     : ARCHITECTURE_UNKNOWN;
}

// The stack so far: kernel addresses, then user ones.
struct draft {
	uint64_t *addresses;
	uint32_t depth, kernel_depth;
};

// Copies entries up to the next marker, and gives their number.
static inline size_t copy_frames(uint64_t *to, struct bytes entries)
{
	size_t count = 0;
	for (uint64_t entry; count < entries.size / 8 &&
			     (entry = load_le64(entries.data + 8 * count)) < PERF_CONTEXT_LOWEST;)
		to[count++] = entry;
	return count;
}

static void add_chain(struct draft *draft, struct bytes chain, uint64_t context)
{
	while (chain.size) {
		size_t count = copy_frames(draft->addresses + draft->depth, chain);
		if (context == PERF_CONTEXT_USER)
			draft->depth += (uint32_t)count;
		else if (context == PERF_CONTEXT_KERNEL && draft->depth == draft->kernel_depth)
			draft->kernel_depth = draft->depth += (uint32_t)count;
		if (8 * count == chain.size)
			break;
		context = load_le64(chain.data + 8 * count);
		chain = bytes_skip(chain, 8 * count + 8);
	}
}

// The sample's own address is exact, where its chain may have skidded on, even
// into the kernel, or may leave the kernel out. There is room before the first address.
static void set_leaf(struct draft *draft, uint64_t ip, bool in_kernel)
{
	if (!in_kernel) {
		draft->addresses += draft->kernel_depth;
		draft->depth -= draft->kernel_depth;
		draft->kernel_depth = 0;
	}
	if (!(in_kernel ? draft->kernel_depth : draft->depth)) {
		draft->addresses--;
		draft->depth++;
		draft->kernel_depth = in_kernel;
	}
	draft->addresses[0] = ip;
}

// Keeps only the innermost user address, or takes `fallback` for it.
static void cut_to_user_leaf(struct draft *draft, uint64_t fallback)
{
	if (draft->depth == draft->kernel_depth)
		draft->addresses[draft->depth] = fallback;
	draft->depth = draft->kernel_depth + 1;
}

static void add_branches(struct draft *draft, struct bytes branches)
{
	cut_to_user_leaf(draft, load_le64(branches.data + 8));
	for (size_t at = 0; at < branches.size; at += PERF_BRANCH_BYTES)
		draft->addresses[draft->depth++] = load_le64(branches.data + at);
}

static unsigned ip_bit(enum architecture architecture)
{
	switch (architecture) {
	case ARCHITECTURE_X86_64:
	case ARCHITECTURE_X86:
		return X86_IP_BIT;
	case ARCHITECTURE_ARM64:
		return ARM64_IP_BIT;
	case ARCHITECTURE_ARM:
		return ARM_IP_BIT;
	default:
		return NO_ID;
	}
}

static unsigned dwarf_number(enum architecture architecture, bool is_32bit, unsigned bit)
{
	static const uint8_t x86_64[] = {0, 3, 2, 1, 4, 5, 6, 7}; // ax bx cx dx si di bp sp
	static const uint8_t x86[] = {0, 3, 1, 2, 6, 7, 5, 4};
	if (architecture != ARCHITECTURE_X86_64 && architecture != ARCHITECTURE_X86)
		return architecture == ARCHITECTURE_ARM64 ? bit : NO_ID;
	if (bit < ARRAY_LENGTH(x86_64))
		return is_32bit ? x86[bit] : x86_64[bit];
	return bit >= X86_64_R8_BIT && bit < X86_64_R8_BIT + 8 ? bit - 8 : NO_ID;
}

static void save_context(struct saved_context *context, uint64_t mask,
			 const struct perf_sample *sample, enum architecture architecture)
{
	context->ip = context->present = 0;
	context->is_32bit = sample->is_32bit;
	context->completes_chain = false;
	context->stack = sample->stack;
	context->stack_was_cut = sample->stack_was_cut;
	for (const uint8_t *value = sample->registers.data; mask; mask &= mask - 1, value += 8) {
		unsigned bit = (unsigned)__builtin_ctzll(mask);
		unsigned number = dwarf_number(architecture, sample->is_32bit, bit);
		if (bit == ip_bit(architecture)) {
			context->ip = load_le64(value);
		} else if (number < SAVED_REGISTER_COUNT) {
			context->registers[number] = load_le64(value);
			context->present |= UINT32_C(1) << number;
		}
	}
}

// Most chains are one marker and then user addresses, from the sample's own on. Such a chain is
// the stack as it lies in the record, which saves a copy. Every marker has its top bit set.
static inline bool is_plain_user_chain(const struct perf_attr *attr,
				       const struct perf_sample *sample)
{
	struct bytes chain = sample->chain;
	if (sample->mode != PERF_MODE_USER || sample->registers.size || sample->branches.size ||
	    chain.size < 16 || (uintptr_t)chain.data % 8 || BYTE_ORDER != LITTLE_ENDIAN ||
	    load_le64(chain.data) != PERF_CONTEXT_USER ||
	    (attr->sample_type & PERF_HAS_IP && load_le64(chain.data + 8) != sample->ip))
		return false;
	uint64_t all = load_le64(chain.data + chain.size - 8);
	for (size_t at = 8; at + 16 <= chain.size; at += 16)
		all |= load_le64(chain.data + at) | load_le64(chain.data + at + 8);
	return all <= INT64_MAX;
}

// For a chain that `symfold record` unwound; see unwound.h.
static uint8_t truncation_plus_one(struct bytes chain)
{
	size_t marks = 0;
	while (8 * marks < chain.size && marks < UINT8_MAX - 1 &&
	       load_le64(chain.data + chain.size - 8 * marks - 8) == PERF_CONTEXT_USER)
		marks++;
	return (uint8_t)(marks + 1);
}

struct symfold_error *perf_stacks_build(struct perf_stacks *stacks, const struct perf_attr *attr,
					const struct perf_sample *sample,
					enum architecture architecture, struct event_stack *out)
{
	*out = (struct event_stack){.kernel_returns = true, .user_returns = true};
	if (is_plain_user_chain(attr, sample)) {
		out->addresses = (const void *)(sample->chain.data + 8);
		out->depth = (uint32_t)(sample->chain.size / 8 - 1);
		out->truncation_plus_one = attr->was_unwound;
		return NULL;
	}
	const uint8_t *cookie = find_cookie(sample->chain);
	const struct deferred_chain *deferred =
		cookie ? chain_in_slot(map_find(&stacks->deferred, load_le64(cookie))) : NULL;
	size_t most_bytes =
		sample->chain.size + sample->branches.size + (deferred ? deferred->size : 0);
	TRY(vector_reserve(&stacks->addresses, most_bytes / 8 + 2));

	struct draft draft = {.addresses = stacks->addresses.items + 1};
	bool in_kernel = sample->mode == PERF_MODE_KERNEL;
	bool foreign = sample->mode > PERF_MODE_USER;
	add_chain(&draft, sample->chain, in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
	if (deferred)
		add_chain(&draft, bytes_of(deferred->entries, deferred->size), PERF_CONTEXT_USER);
	if (foreign) {
		*--draft.addresses = FOREIGN_ADDRESS;
		draft.depth++;
		draft.kernel_depth += draft.kernel_depth > 0;
	} else if (attr->sample_type & PERF_HAS_IP) {
		set_leaf(&draft, sample->ip, in_kernel);
	}

	if (attr->branch_type & PERF_BRANCH_CALL_STACK && sample->branches.size) {
		add_branches(&draft, sample->branches);
		out->user_returns = false;
	} else if (attr->sample_type & PERF_HAS_STACK_USER && sample->registers.size && !foreign &&
		   draft.depth <= draft.kernel_depth + 1) {
		save_context(&stacks->context, attr->user_register_mask, sample, architecture);
		out->context = &stacks->context;
		if (stacks->context.ip)
			cut_to_user_leaf(&draft, stacks->context.ip);
	} else if (architecture == ARCHITECTURE_ARM64 &&
		   attr->user_register_mask >> ARM64_LR_BIT & 1 &&
		   attr->sample_type & PERF_HAS_CALLCHAIN &&
		   !(attr->sample_type & PERF_HAS_STACK_USER) && sample->registers.size &&
		   !sample->is_32bit && !foreign && draft.depth > draft.kernel_depth) {
		save_context(&stacks->context, attr->user_register_mask, sample, architecture);
		stacks->context.completes_chain = true;
		out->context = &stacks->context;
	}
	if (attr->was_unwound && !out->context && draft.depth > draft.kernel_depth)
		out->truncation_plus_one = truncation_plus_one(sample->chain);
	out->addresses = draft.addresses;
	out->depth = draft.depth;
	out->kernel_depth = draft.kernel_depth;
	return NULL;
}
