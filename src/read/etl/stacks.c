#include "read/etl/stacks.h"

enum { IDLE_PID = 0, SYSTEM_PID = 4 };
// Entries go to the spool so many at a time, and as many stay behind for late fragments.
enum { CHUNK_ENTRIES = 256 };

// The stack of the event at `ticks`.
struct entry {
	int64_t ticks;
	fragment_ref kernel, user;
};

struct thread_stacks {
	VECTOR(struct entry) entries; // by time, after those in `chunks`
	u64_vector chunks;	      // offsets in the spool
	// The entries from this time on await the next user half.
	bool waiting;
	int64_t waiting_since;
	int64_t last_runtime_ticks;

	// The second pass.
	struct entry *loaded;
	const struct entry *next, *end;
	size_t parts_read;
};

void etl_stacks_deinit(struct etl_stacks *stacks)
{
	VECTOR_FOR_EACH(thread, &stacks->threads) {
		vector_deinit(&thread->entries);
		vector_deinit(&thread->chunks);
		free(thread->loaded);
	}
	vector_deinit(&stacks->threads);
	map_deinit(&stacks->thread_index);
	vector_deinit(&stacks->joined);
	spool_deinit(&stacks->spool);
	fragments_deinit(&stacks->fragments);
}

// Each CPU has its own thread 0.
static uint64_t thread_key(uint32_t tid, uint16_t cpu)
{
	return map_key(tid ? 0 : cpu, tid);
}

static struct thread_stacks *find_thread(struct etl_stacks *stacks, uint32_t tid, uint16_t cpu)
{
	uint32_t index = map_find_id(&stacks->thread_index, thread_key(tid, cpu));
	return index == NO_ID ? NULL : &stacks->threads.items[index];
}

static struct symfold_error *get_thread(struct etl_stacks *stacks, const struct stack_owner *owner,
					struct thread_stacks **out)
{
	*out = find_thread(stacks, owner->tid, owner->cpu);
	if (*out)
		return NULL;
	TRY(vector_push(&stacks->threads, (struct thread_stacks){0}));
	*out = vector_last(&stacks->threads);
	return map_set(&stacks->thread_index, thread_key(owner->tid, owner->cpu),
		       stacks->threads.count - 1);
}

static struct symfold_error *spill(struct etl_stacks *stacks, struct thread_stacks *thread)
{
	struct entry *entries = thread->entries.items;
	size_t settled = 0;
	while (thread->entries.count - settled >= (size_t)2 * CHUNK_ENTRIES &&
	       !(thread->waiting &&
		 entries[settled + CHUNK_ENTRIES].ticks > thread->waiting_since)) {
		uint64_t offset;
		TRY(spool_append(&stacks->spool,
				 bytes_of(entries + settled, CHUNK_ENTRIES * sizeof(*entries)),
				 &offset));
		TRY(vector_push(&thread->chunks, offset));
		settled += CHUNK_ENTRIES;
	}
	if (settled) {
		thread->entries.count -= settled;
		memmove(entries, entries + settled, thread->entries.count * sizeof(*entries));
	}
	return NULL;
}

// Finds or makes the entry for a time, which is nearly always the last. `out` is
// NULL for a time too far back.
static struct symfold_error *get_entry(struct etl_stacks *stacks, struct thread_stacks *thread,
				       int64_t ticks, struct entry **out)
{
	TRY(spill(stacks, thread));
	TRY(vector_reserve(&thread->entries, 1));
	struct entry *entries = thread->entries.items;
	size_t count = thread->entries.count, position = count;
	*out = NULL;
	for (; position && entries[position - 1].ticks > ticks; position--) {
		if (count - position == CHUNK_ENTRIES)
			return NULL;
	}
	if (position && entries[position - 1].ticks == ticks) {
		*out = &entries[position - 1];
		return NULL;
	}
	if (position < count)
		memmove(entries + position + 1, entries + position,
			(count - position) * sizeof(*entries));
	thread->entries.count++;
	entries[position] = (struct entry){.ticks = ticks};
	*out = &entries[position];
	return NULL;
}

static void complete_waiting(struct thread_stacks *thread, fragment_ref user)
{
	struct entry *entries = thread->entries.items;
	for (size_t i = thread->entries.count; i-- && entries[i].ticks >= thread->waiting_since;)
		entries[i].user = entries[i].user ?: user;
	thread->waiting = false;
}

enum half { KERNEL_HALF, USER_HALF, WHOLE };

static struct symfold_error *add_half(struct etl_stacks *stacks, const struct stack_owner *owner,
				      enum half half, fragment_ref fragment)
{
	struct thread_stacks *thread;
	struct entry *entry;
	TRY(get_thread(stacks, owner, &thread));
	if (half == USER_HALF && thread->waiting)
		complete_waiting(thread, fragment);
	TRY(get_entry(stacks, thread, owner->ticks, &entry));
	if (!entry)
		return NULL;
	if (half != KERNEL_HALF) {
		entry->user = entry->user ?: fragment;
		return NULL;
	}
	entry->kernel = entry->kernel ?: fragment;
	if (owner->pid == IDLE_PID || owner->pid == SYSTEM_PID || entry->user)
		return NULL;
	if (!thread->waiting || owner->ticks < thread->waiting_since)
		thread->waiting_since = owner->ticks;
	thread->waiting = true;
	return NULL;
}

static struct symfold_error *add_addresses(struct etl_stacks *stacks,
					   const struct stack_owner *owner,
					   const struct raw_fragment *addresses)
{
	struct fragments *fragments = &stacks->fragments;
	fragment_ref fragment;
	TRY(fragments_add(fragments, addresses, &fragment));
	if (!fragment)
		return NULL;
	if (fragments_end_in_kernel(fragments, addresses))
		return add_half(stacks, owner, KERNEL_HALF, fragment);
	// Windows 7 logs both halves as one.
	bool whole = fragments->items.items[fragment - 1].kernel_depth;
	return add_half(stacks, owner, whole ? WHOLE : USER_HALF, fragment);
}

static struct symfold_error *apply_walk(struct etl_stacks *stacks, const struct stack_walk *walk)
{
	if (walk->code == ETL_STACK)
		return add_addresses(stacks, &walk->owner, &walk->addresses);
	if (walk->code < ETL_STACK_KERNEL_KEY)
		return fragments_define_key(&stacks->fragments, walk->key, &walk->addresses);
	bool in_kernel = walk->code == ETL_STACK_KERNEL_KEY;
	fragment_ref fragment;
	TRY(fragments_use_key(&stacks->fragments, walk->key, in_kernel, &fragment));
	return add_half(stacks, &walk->owner, in_kernel ? KERNEL_HALF : USER_HALF, fragment);
}

struct symfold_error *etl_stacks_settle(struct etl_stacks *stacks)
{
	const struct fragments *fragments = &stacks->fragments;
	const struct map *keys = &fragments->open_keys[false];
	size_t count = stacks->held_count;
	stacks->held_count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct stack_walk *walk = stacks->held[i];
		if (walk->addresses.depth)
			TABLE_PREFETCH_ITEM(&fragments->table, walk->addresses.hash.low,
					    fragments->items.items);
		if (walk->key)
			TABLE_PREFETCH_ITEM(&keys->table, hash_u64(walk->key), keys->entries.items);
	}
	for (size_t i = 0; i < count; i++)
		TRY(apply_walk(stacks, stacks->held[i]));
	return NULL;
}

struct symfold_error *etl_stacks_note_walk(struct etl_stacks *stacks, const struct stack_walk *walk)
{
	table_prefetch(&stacks->fragments.table, walk->addresses.hash.low);
	table_prefetch(&stacks->fragments.open_keys[false].table, hash_u64(walk->key));
	stacks->held[stacks->held_count++] = walk;
	return stacks->held_count < HELD_WALKS ? NULL : etl_stacks_settle(stacks);
}

// The runtime's own stack walk belongs to its previous event on the thread.
static struct symfold_error *note_runtime_event(struct etl_stacks *stacks,
						const struct etl_record *record,
						struct stack_owner owner)
{
	struct thread_stacks *thread;
	TRY(get_thread(stacks, &owner, &thread));
	if (record->code != ETL_CLR_STACK) {
		thread->last_runtime_ticks = record->ticks;
		return NULL;
	}
	struct cursor cursor = cursor_over(bytes_skip(record->payload, 4));
	uint32_t depth = cursor_le32(&cursor);
	struct bytes addresses = bytes_head(
		cursor_rest(&cursor), (size_t)MIN_OF(depth, UINT16_MAX) * record->pointer_size);
	fragment_ref fragment;
	struct raw_fragment raw;
	raw_fragment_init(&raw, addresses, record->pointer_size);
	TRY(fragments_add(&stacks->fragments, &raw, &fragment));
	owner.ticks = thread->last_runtime_ticks;
	return fragment && owner.ticks ? add_half(stacks, &owner, WHOLE, fragment) : NULL;
}

static struct symfold_error *note_provider_event(struct etl_stacks *stacks,
						 const struct etl_record *record)
{
	struct stack_owner owner = {record->ticks, record->pid, record->tid, record->cpu};
	struct bytes item;
	// The addresses follow an id for matching halves, which the thread's order makes needless.
	unsigned pointer_size = etl_record_item(record, ETL_ITEM_STACK64, &item)   ? 8
				: etl_record_item(record, ETL_ITEM_STACK32, &item) ? 4
										   : 0;
	if (pointer_size) {
		struct raw_fragment addresses;
		raw_fragment_init(&addresses, bytes_skip(item, 8), pointer_size);
		TRY(add_addresses(stacks, &owner, &addresses));
	}
	return etl_record_source(record) == ETL_CLR ? note_runtime_event(stacks, record, owner)
						    : NULL;
}

// A new thread must not complete the stacks of the last one with its id.
static void note_thread_start(struct etl_stacks *stacks, const struct etl_record *record)
{
	struct cursor cursor = cursor_over(bytes_skip(record->payload, 4));
	struct thread_stacks *thread = find_thread(stacks, cursor_le32(&cursor), record->cpu);
	if (thread)
		thread->waiting = false;
}

struct symfold_error *etl_stacks_note(struct etl_stacks *stacks, const struct etl_record *record)
{
	if (record->code != ETL_THREAD_START && !record->provider)
		return NULL;
	TRY(etl_stacks_settle(stacks));
	if (record->code != ETL_THREAD_START)
		return note_provider_event(stacks, record);
	note_thread_start(stacks, record);
	return NULL;
}

// Moves on to the next chunk, and after those to the entries that stayed in
// memory. Their references become ids.
static struct symfold_error *load_part(struct etl_stacks *stacks, struct thread_stacks *thread)
{
	size_t part = thread->parts_read++, count = thread->entries.count;
	struct entry *entries = thread->entries.items;
	if (part < thread->chunks.count) {
		if (!thread->loaded)
			TRY(ALLOCATE(thread->loaded, CHUNK_ENTRIES));
		entries = thread->loaded;
		count = CHUNK_ENTRIES;
		TRY(spool_read(&stacks->spool, thread->chunks.items[part], entries,
			       count * sizeof(*entries)));
	}
	for (size_t i = 0; i < count; i++) {
		entries[i].kernel = fragments_id(&stacks->fragments, entries[i].kernel);
		entries[i].user = fragments_id(&stacks->fragments, entries[i].user);
	}
	thread->next = entries;
	thread->end = entries ? entries + count : NULL;
	return NULL;
}

struct symfold_error *etl_stacks_join(struct etl_stacks *stacks, struct stack_ids ids,
				      struct event_stack *out)
{
	const struct fragments *fragments = &stacks->fragments;
	uint32_t kernel_id = ids.kernel, user_id = ids.user;
	if (!kernel_id && !user_id)
		return NULL;
	const struct fragment *inner = &fragments->items.items[(kernel_id ?: user_id) - 1];
	*out = (struct event_stack){
		.addresses = inner->addresses,
		.depth = inner->depth,
		.kernel_depth = inner->kernel_depth,
		.kernel_returns = true,
		.user_returns = true,
		.key = map_key(kernel_id, user_id),
	};
	if (!kernel_id || !user_id)
		return NULL;
	const struct fragment *outer = &fragments->items.items[user_id - 1];
	stacks->joined.count = 0;
	TRY(vector_append(&stacks->joined, inner->addresses, inner->depth));
	TRY(vector_append(&stacks->joined, outer->addresses, outer->depth));
	out->addresses = stacks->joined.items;
	out->depth += outer->depth;
	if (inner->kernel_depth == inner->depth)
		out->kernel_depth += outer->kernel_depth;
	return NULL;
}

struct symfold_error *etl_stacks_find(struct etl_stacks *stacks, const struct etl_record *record,
				      uint32_t tid, struct stack_ids *out)
{
	*out = (struct stack_ids){0};
	struct thread_stacks *thread = find_thread(stacks, tid, record->cpu);
	if (!thread)
		return NULL;
	for (;;) {
		while (thread->next != thread->end && thread->next->ticks < record->ticks)
			thread->next++;
		if (thread->next != thread->end && thread->next->ticks == record->ticks)
			*out = (struct stack_ids){thread->next->kernel, thread->next->user};
		if (thread->next != thread->end || thread->parts_read > thread->chunks.count)
			return NULL;
		TRY(load_part(stacks, thread));
	}
}
