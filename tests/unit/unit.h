// cmocka, and assertions on our errors.
#ifndef SYMFOLD_TESTS_UNIT_H
#define SYMFOLD_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define assert_ok(expression)                                                                      \
	do {                                                                                       \
		struct symfold_error *unexpected_ = (expression);                                  \
		if (unexpected_)                                                                   \
			fail_msg("%s", error_message(unexpected_));                                \
	} while (0)

#define assert_fails(expression, code)                                                             \
	do {                                                                                       \
		struct symfold_error *expected_ = (expression);                                    \
		assert_non_null(expected_);                                                        \
		assert_int_equal(error_code(expected_), (code));                                   \
		error_destroy(expected_);                                                          \
	} while (0)

// A seeded generator, so that a failing property test can be run again.
static inline uint64_t unit_random(uint64_t *state)
{
	*state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return *state >> 24;
}

#endif
