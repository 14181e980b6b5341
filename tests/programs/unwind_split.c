// On two threads, heavy() does three times the work of light(). With `signal`, the
// work is done in a signal handler, and with `spawn` there are only system calls.
#include <pthread.h>
#include <signal.h>
#include <string.h>

#define KEEP __attribute__((noinline, used))
#define AFTERWARDS() __asm__ volatile("")

static volatile unsigned sink;
static volatile sig_atomic_t handled;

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
	AFTERWARDS();
}

KEEP void light(unsigned unit)
{
	spin(unit);
	AFTERWARDS();
}

KEEP void *work(void *unused)
{
	// Rounds of one length can keep step with the sampling clock, which skews the split.
	for (unsigned round = 0, seed = 1; round < 60; round++) {
		seed = seed * 1664525 + 1013904223;
		unsigned unit = 250000 + (seed >> 13);
		heavy(unit);
		light(unit);
	}
	return NULL;
}

KEEP void on_signal(int number)
{
	work(NULL);
	handled = 1;
}

KEEP void interrupted(void)
{
	raise(SIGUSR1);
	AFTERWARDS();
}

KEEP void *nothing(void *unused)
{
	return NULL;
}

KEEP void ignore(int number)
{
}

KEEP void spawn(void)
{
	signal(SIGUSR1, ignore);
	for (int round = 0; round < 2000; round++) {
		pthread_t thread;
		if (!pthread_create(&thread, NULL, nothing, NULL))
			pthread_join(thread, NULL);
		for (int i = 0; i < 10; i++)
			raise(SIGUSR1);
	}
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "spawn")) {
		spawn();
		return 0;
	}
	if (argc > 1) {
		signal(SIGUSR1, on_signal);
		interrupted();
		return !handled;
	}
	pthread_t thread;
	if (pthread_create(&thread, NULL, work, NULL))
		return 1;
	work(NULL);
	return pthread_join(thread, NULL);
}
