// Typed growable arrays. A zeroed vector is empty. The macros evaluate their
// vector argument more than once; those that can grow it give an error or NULL.
#ifndef SYMFOLD_BASE_VECTOR_H
#define SYMFOLD_BASE_VECTOR_H

#include <string.h>

#include "base/error.h"

#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

typedef VECTOR(uint32_t) u32_vector;
typedef VECTOR(uint64_t) u64_vector;

MUST_USE struct symfold_error *vector_grow(void *vector, size_t extra, size_t item_size);
MUST_USE struct symfold_error *vector_set_count(void *vector, size_t count, size_t item_size);
void vector_deinit(void *vector);

// Makes room for `extra` more items.
#define vector_reserve(vector, extra)                                                              \
	(UNLIKELY((size_t)(extra) > (vector)->capacity - (vector)->count)                          \
		 ? vector_grow((vector), (extra), sizeof(*(vector)->items))                        \
		 : NULL)

#define vector_push(vector, ...)                                                                   \
	({                                                                                         \
		__typeof__(*(vector)->items) pushed_ = (__VA_ARGS__);                              \
		struct symfold_error *push_err_ = vector_reserve(vector, 1);                       \
		if (!push_err_)                                                                    \
			(vector)->items[(vector)->count++] = pushed_;                              \
		push_err_;                                                                         \
	})

// `source` must not point into the vector.
#define vector_append(vector, source, source_count)                                                \
	({                                                                                         \
		size_t appended_ = (source_count);                                                 \
		struct symfold_error *append_err_ = vector_reserve(vector, appended_);             \
		if (!append_err_ && appended_) {                                                   \
			memcpy((vector)->items + (vector)->count, (source),                        \
			       appended_ * sizeof(*(vector)->items));                              \
			(vector)->count += appended_;                                              \
		}                                                                                  \
		append_err_;                                                                       \
	})

// New items are zeroed.
#define vector_resize(vector, new_count)                                                           \
	vector_set_count((vector), (new_count), sizeof(*(vector)->items))

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare)                                                               \
	((vector)->count                                                                           \
		 ? qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), (compare))    \
		 : (void)0)

static inline int compare_u64(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Binary search: how many elements are `before`, an expression in the pointer
// `item`. All those for which it holds must come first.
#define VECTOR_PARTITION(item, vector, before)                                                     \
	({                                                                                         \
		size_t low_ = 0;                                                                   \
		for (size_t left_ = (vector)->count; left_; left_ /= 2) {                          \
			__auto_type item = &(vector)->items[low_ + left_ / 2];                     \
			low_ += (before) ? left_ - left_ / 2 : 0;                                  \
		}                                                                                  \
		low_;                                                                              \
	})

// `item` points at each element in turn. The vector must not grow meanwhile.
#define VECTOR_FOR_EACH(item, vector)                                                              \
	for (__auto_type item = (vector)->items; item && item < (vector)->items + (vector)->count; \
	     item++)

#endif
