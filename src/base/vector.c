#include "base/vector.h"

#include "base/huge_pages.h"

// Every vector has this layout; copying avoids reading one type as another.
struct any_vector {
	char *items;
	size_t count, capacity;
};

struct symfold_error *vector_grow(void *vector, size_t extra, size_t item_size)
{
	struct any_vector any;
	memcpy(&any, vector, sizeof(any));

	size_t needed, bytes;
	if (__builtin_add_overflow(any.count, extra, &needed))
		return error_no_memory();
	if (needed <= any.capacity)
		return NULL;
	any.capacity = MAX_OF(needed, MAX_OF(any.capacity * 2, 8));
	if (__builtin_mul_overflow(any.capacity, item_size, &bytes) || bytes > PTRDIFF_MAX)
		return error_no_memory();
	any.items = huge_pages_realloc(any.items, bytes);
	if (!any.items)
		return error_no_memory();
	memcpy(vector, &any, sizeof(any));
	return NULL;
}

struct symfold_error *vector_set_count(void *vector, size_t count, size_t item_size)
{
	struct any_vector any;
	memcpy(&any, vector, sizeof(any));
	if (count > any.count) {
		TRY(vector_grow(vector, count - any.count, item_size));
		memcpy(&any, vector, sizeof(any));
		memset(any.items + any.count * item_size, 0, (count - any.count) * item_size);
	}
	any.count = count;
	memcpy(vector, &any, sizeof(any));
	return NULL;
}

void vector_deinit(void *vector)
{
	free_scoped(vector);
	memset(vector, 0, sizeof(struct any_vector));
}
