// Two functions that do the same work in the ratio 3:1, in a callee that both inline.
// -DPREFIX=... gives a build with the same layout and other names.
#include <stdlib.h>

#ifndef PREFIX
#define PREFIX
#endif
#define JOIN(a, b) a##b
#define PREFIXED(prefix, name) JOIN(prefix, name)
#define NAME(name) PREFIXED(PREFIX, name)

static inline __attribute__((always_inline)) unsigned long NAME(stir)(unsigned long state,
								      int turns)
{
	// One chain of multiplications takes the same time wherever it is placed.
	for (int i = 0; i < turns; i++) {
		state = state * 6364136223846793005UL + 1; // inner
		__asm__ volatile("" : "+r"(state));
	}
	return state;
}

static __attribute__((noinline)) unsigned long NAME(heavy)(unsigned long state, int turns)
{
	return NAME(stir)(state, 3 * turns); // outer
}

static __attribute__((noinline)) unsigned long NAME(light)(unsigned long state, int turns)
{
	return NAME(stir)(state, turns);
}

int main(int argc, char **argv)
{
	unsigned long state = 1;
	for (int round = atoi(argv[1]); round > 0; round--) {
		// Rounds of one length can keep step with the sampling clock and skew the split.
		int turns = 9000 + (int)(state >> 50);
		state = NAME(light)(NAME(heavy)(state, turns), turns);
	}
	return !state;
}
