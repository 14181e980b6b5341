// Sleeps a known time in a known function, on two threads, with work in between.
#include <pthread.h>
#include <stddef.h>
#include <time.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void nap(long milliseconds)
{
	nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL);
	sink++;
}

__attribute__((noinline)) static void *short_naps(void *unused)
{
	for (int i = 0; i < 30; i++) {
		for (int j = 0; j < 200000; j++)
			sink++;
		nap(1);
	}
	return unused;
}

__attribute__((noinline)) static void long_nap(void)
{
	nap(400);
	sink++;
}

int main(void)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, short_naps, NULL))
		return 1;
	long_nap();
	return pthread_join(thread, NULL);
}
