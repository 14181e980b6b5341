#include "read/nettrace/stack_store.h"

#include "base/limits.h"

void stack_store_deinit(struct stack_store *store)
{
	vector_deinit(&store->addresses);
	vector_deinit(&store->stacks);
	map_deinit(&store->index_of_other_id);
}

void stack_store_clear(struct stack_store *store)
{
	store->cleared_count += store->stacks.count;
	store->addresses.count = store->stacks.count = 0;
	store->dense_count = 0;
	map_deinit(&store->index_of_other_id);
}

struct symfold_error *stack_store_add(struct stack_store *store, struct bytes pointers,
				      uint32_t *out)
{
	size_t depth = store->pointer_size == 8 ? pointers.size / 8 : pointers.size / 4;
	depth = MIN_OF(depth, LIMIT_STACK_DEPTH);
	if (store->stacks.count >= NO_ID)
		return error_create(ERROR_LIMIT, "too many stacks between two sequence points");
	*out = (uint32_t)store->stacks.count;
	TRY(vector_push(&store->stacks,
			(struct stored_stack){store->addresses.count, (uint32_t)depth}));
	if (!depth)
		return NULL;
	TRY(vector_reserve(&store->addresses, depth));
	uint64_t *addresses = store->addresses.items + store->addresses.count;
	store->addresses.count += depth;
	if (store->pointer_size == 4) {
		for (size_t i = 0; i < depth; i++)
			addresses[i] = load_le32(pointers.data + 4 * i);
		return NULL;
	}
	// Stacks are most of a trace. On a little-endian machine the loop compiles to nothing.
	memcpy(addresses, pointers.data, 8 * depth);
	for (size_t i = 0; i < depth; i++)
		addresses[i] = le64toh(addresses[i]);
	return NULL;
}

struct symfold_error *stack_store_read_block(struct stack_store *store, struct cursor *block)
{
	uint32_t id = cursor_le32(block);
	for (uint32_t left = cursor_le32(block); left; left--, id++) {
		struct bytes pointers = cursor_bytes(block, cursor_le32(block));
		if (pointers.size % store->pointer_size)
			cursor_fail(block);
		if (cursor_failed(block))
			break;
		uint32_t index;
		TRY(stack_store_add(store, pointers, &index));
		if (!index)
			store->first_id = id;
		if (index == store->dense_count && id - store->first_id == index)
			store->dense_count++;
		else
			TRY(map_set(&store->index_of_other_id, id, index));
	}
	return NULL;
}
