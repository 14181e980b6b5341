// Errors are returned objects, and NULL is success. Each layer adds what it
// alone knows on the way up.
#ifndef SYMFOLD_BASE_ERROR_H
#define SYMFOLD_BASE_ERROR_H

#include "base/scope.h"

enum error_code {
	ERROR_NO_MEMORY = 1,
	ERROR_SYSTEM,	   // a system call failed; see error_errno_value()
	ERROR_USAGE,	   // the caller's options are wrong
	ERROR_NOT_FOUND,   // what was asked for does not exist
	ERROR_UNSUPPORTED, // sound input of a kind that we do not read
	ERROR_TRUNCATED,   // the input ends early
	ERROR_DAMAGED,	   // the input contradicts its format
	ERROR_LIMIT,	   // the input is past one of base/limits.h
	ERROR_CANCELLED,
	ERROR_STOP, // a consumer has seen enough; not a failure
};

struct symfold_error;

#define NEW_ERROR __attribute__((returns_nonnull, warn_unused_result, cold))

NEW_ERROR struct symfold_error *error_no_memory(void);
NEW_ERROR struct symfold_error *error_name_too_long(void);
NEW_ERROR struct symfold_error *error_stack_too_deep(void);
NEW_ERROR PRINTF_LIKE(2) struct symfold_error *error_create(enum error_code code,
							    const char *format, ...);
// Appends the text of the current errno. ENOENT gives ERROR_NOT_FOUND.
NEW_ERROR PRINTF_LIKE(1) struct symfold_error *error_errno(const char *format, ...);
// Consumes `err` and puts "context: " before its message.
NEW_ERROR PRINTF_LIKE(2) struct symfold_error *error_wrap(struct symfold_error *err,
							  const char *format, ...);
NEW_ERROR struct symfold_error *error_copy(const struct symfold_error *err);
void error_destroy(struct symfold_error *err);
DEFINE_SCOPED(error_destroy, struct symfold_error)

enum error_code error_code(const struct symfold_error *err);
const char *error_message(const struct symfold_error *err);
int error_errno_value(const struct symfold_error *err);

static inline bool error_is(const struct symfold_error *err, enum error_code code)
{
	return err && error_code(err) == code;
}

// True for errors that must end the run instead of becoming a warning.
static inline bool error_is_fatal(const struct symfold_error *err)
{
	return error_is(err, ERROR_NO_MEMORY) || error_is(err, ERROR_CANCELLED) ||
	       error_is(err, ERROR_STOP);
}

// Returns from the calling function if `expression` gives an error.
#define TRY(expression)                                                                            \
	do {                                                                                       \
		struct symfold_error *tried_ = (expression);                                       \
		if (UNLIKELY(tried_))                                                              \
			return tried_;                                                             \
	} while (0)

// Points `pointer` at `count` zeroed elements, or gives the no-memory error.
#define ALLOCATE(pointer, count)                                                                   \
	(((pointer) = calloc(MAX_OF((size_t)(count), 1), sizeof(*(pointer)))) ? NULL               \
									      : error_no_memory())

#endif
