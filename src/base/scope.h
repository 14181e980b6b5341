// Scoped ownership and small helpers that every file uses. Never mix scoped
// variables with `goto`.
#ifndef SYMFOLD_BASE_SCOPE_H
#define SYMFOLD_BASE_SCOPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, format_index + 1)))

#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// The 32-bit id that stands for "none".
#define NO_ID UINT32_MAX

// Runs `destroy` on a non-null pointer on every way out of its scope.
#define SCOPED(destroy) __attribute__((cleanup(destroy##_scoped)))
#define DEFINE_SCOPED(destroy, type)                                                               \
	__attribute__((unused)) static inline void destroy##_scoped(type **pointer)                \
	{                                                                                          \
		if (*pointer)                                                                      \
			destroy(*pointer);                                                         \
	}

// Runs `deinit` on the address of a value: a vector, a buffer, a descriptor.
#define SCOPED_VALUE(deinit) __attribute__((cleanup(deinit)))

// Hands a scoped pointer on and clears the variable.
#define TAKE(pointer)                                                                              \
	({                                                                                         \
		__auto_type taken_ = (pointer);                                                    \
		(pointer) = NULL;                                                                  \
		taken_;                                                                            \
	})

static inline void free_scoped(void *pointer_to_pointer)
{
	void *pointer;
	__builtin_memcpy(&pointer, pointer_to_pointer, sizeof(pointer));
	free(pointer);
}

static inline void fd_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

#endif
