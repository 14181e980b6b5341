// Stacks as flat arrays of 32-bit ids, root first. A zeroed table is empty.
#ifndef SYMFOLD_MODEL_STACK_TABLE_H
#define SYMFOLD_MODEL_STACK_TABLE_H

#include "base/vector.h"

struct stack {
	const uint32_t *frames;
	size_t depth;
};

struct stack_table {
	u32_vector frames;
	VECTOR(size_t) ends;
};

static inline void stack_table_deinit(struct stack_table *table)
{
	vector_deinit(&table->frames);
	vector_deinit(&table->ends);
}

static inline size_t stack_table_count(const struct stack_table *table)
{
	return table->ends.count;
}

// Valid until the table next grows.
static inline struct stack stack_table_get(const struct stack_table *table, uint32_t id)
{
	size_t start = id ? table->ends.items[id - 1] : 0, end = table->ends.items[id];
	return (struct stack){end > start ? table->frames.items + start : NULL, end - start};
}

// Makes a stack of what was pushed onto `frames` since the last one.
MUST_USE static inline struct symfold_error *stack_table_close(struct stack_table *table,
							       uint32_t *out)
{
	if (table->ends.count >= NO_ID)
		return error_create(ERROR_LIMIT, "too many distinct stacks");
	*out = (uint32_t)table->ends.count;
	return vector_push(&table->ends, table->frames.count);
}

#endif
