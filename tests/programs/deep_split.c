// Under 50 frames of 400 bytes, heavy() does three times the work of light(), on two threads.
// The arguments are the number of rounds (60) and of frames (50).
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline, used))

static volatile unsigned sink;
static unsigned rounds = 60, frames = 50;

KEEP void spin(unsigned count)
{
	unsigned state = count;
	while (count--) {
		state = state * 1664525 + 1013904223;
		__asm__ volatile("" : "+r"(state));
	}
	sink = state;
}

KEEP void heavy(unsigned unit)
{
	spin(3 * unit);
	sink++;
}

KEEP void light(unsigned unit)
{
	spin(unit);
	sink--;
}

KEEP void descend(unsigned depth)
{
	volatile char frame[400];
	frame[depth % sizeof(frame)] = 1;
	if (depth > 1)
		descend(depth - 1);
	// Rounds of one length can keep step with the sampling clock, which skews the split.
	for (unsigned round = 0, seed = 1; depth == 1 && round < rounds; round++) {
		seed = seed * 1664525 + 1013904223;
		unsigned unit = 250000 + (seed >> 13);
		heavy(unit);
		light(unit);
	}
	sink += (unsigned)frame[depth % sizeof(frame)];
}

KEEP void *work(void *unused)
{
	// A recording must not hold what is on the stack.
	volatile char secret[] = "a password on the stack";
	descend(frames);
	return secret[0] ? unused : NULL;
}

int main(int argc, char **argv)
{
	rounds = argc > 1 ? (unsigned)atoi(argv[1]) : rounds;
	frames = argc > 2 ? (unsigned)atoi(argv[2]) : frames;
	pthread_t thread;
	if (pthread_create(&thread, NULL, work, NULL))
		return 1;
	puts("started");
	fflush(stdout);
	work(NULL);
	return pthread_join(thread, NULL);
}
