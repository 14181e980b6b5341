// The time now, on one of the system's clocks.
#ifndef SYMFOLD_BASE_CLOCK_H
#define SYMFOLD_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define SECOND_NS INT64_C(1000000000)
#define MILLISECOND_NS INT64_C(1000000)

static inline int64_t clock_now_ns(clockid_t clock)
{
	struct timespec now = {0};
	clock_gettime(clock, &now);
	return now.tv_sec * SECOND_NS + now.tv_nsec;
}

// For deadlines and pacing. It never steps, and its start means nothing.
static inline int64_t clock_steady_ms(void)
{
	return clock_now_ns(CLOCK_MONOTONIC) / MILLISECOND_NS;
}

#endif
