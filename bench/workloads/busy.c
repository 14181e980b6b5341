// A fixed amount of work on two threads, in libc and under 8 to 23 frames of its own.
// Usage: busy ROUNDS. It prints the seconds that the work took.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { NUMBERS = 16384 };

static unsigned rounds;

static int compare(const void *a, const void *b)
{
	return (*(const uint32_t *)a > *(const uint32_t *)b) -
	       (*(const uint32_t *)a < *(const uint32_t *)b);
}

__attribute__((noinline)) static uint32_t descend(unsigned depth, uint32_t *numbers, uint32_t seed)
{
	volatile uint32_t frame[32] = {seed};
	if (depth)
		return descend(depth - 1, numbers, seed) + frame[0];
	for (size_t i = 0; i < NUMBERS; i++)
		numbers[i] = seed = seed * 1664525 + 1013904223;
	qsort(numbers, NUMBERS, sizeof(*numbers), compare);
	return numbers[NUMBERS / 2];
}

static void *work(void *numbers)
{
	for (uint32_t round = 0, seed = 1; round < rounds; round++)
		seed = descend(8 + seed % 16, numbers, seed + round);
	return NULL;
}

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	static uint32_t numbers[2][NUMBERS];
	pthread_t thread;
	rounds = argc > 1 ? (unsigned)atoi(argv[1]) : 1000;
	double start = now();
	if (pthread_create(&thread, NULL, work, numbers[1]))
		return 1;
	work(numbers[0]);
	pthread_join(thread, NULL);
	printf("%.4f\n", now() - start);
	return 0;
}
