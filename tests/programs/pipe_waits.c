// One thread works and then writes to a pipe, while the other waits to read and then works too.
// Each measures its own times, so that they hold on a loaded machine, and prints them.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 5, MS = 1000000 };

static int ends[2];
static volatile unsigned long sink;
static long await_ns;
static struct times {
	long passed_ns, preempted_ns;
} cooking, digesting;

static long now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

// How long the thread has been ready to run without a CPU.
static long ready_ns(void)
{
	long ran = 0, ready = 0;
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	if (!file || fscanf(file, "%ld %ld", &ran, &ready) != 2 || fclose(file))
		_exit(2);
	return ready;
}

static inline __attribute__((always_inline)) void work(long cpu_ns, struct times *times)
{
	long ready_before = ready_ns();
	long start = now(CLOCK_MONOTONIC), cpu_start = now(CLOCK_THREAD_CPUTIME_ID);
	while (now(CLOCK_THREAD_CPUTIME_ID) - cpu_start < cpu_ns) {
		for (int i = 0; i < 100000; i++)
			sink++;
	}
	times->passed_ns += now(CLOCK_MONOTONIC) - start;
	times->preempted_ns += ready_ns() - ready_before;
}

__attribute__((noinline)) static void cook(int round)
{
	work((50 + 7 * round) * MS, &cooking);
}

__attribute__((noinline)) static void digest(int round)
{
	work((34 + 3 * round) * MS, &digesting);
}

__attribute__((noinline)) static void send_reply(void)
{
	sink += write(ends[1], "x", 1);
}

__attribute__((noinline)) static void await_reply(void)
{
	char byte;
	long start = now(CLOCK_MONOTONIC);
	sink += read(ends[0], &byte, 1);
	await_ns += now(CLOCK_MONOTONIC) - start;
}

static pthread_barrier_t round_start;

static void *produce(void *unused)
{
	pthread_setname_np(pthread_self(), "producer");
	for (int round = 0; round < ROUNDS; round++) {
		pthread_barrier_wait(&round_start);
		cook(round);
		send_reply();
	}
	return unused;
}

int main(int count, char **arguments)
{
	pthread_t producer;
	if (count != 2 || pipe(ends) || pthread_barrier_init(&round_start, NULL, 2) ||
	    pthread_create(&producer, NULL, produce, NULL))
		return 1;
	for (int round = 0; round < ROUNDS; round++) {
		pthread_barrier_wait(&round_start);
		await_reply();
		digest(round);
	}
	FILE *out = fopen(arguments[1], "w");
	if (!out || pthread_join(producer, NULL))
		return 1;
	fprintf(out, "{\"cook\": %ld, \"cook_preempted\": %ld, ", cooking.passed_ns,
		cooking.preempted_ns);
	fprintf(out, "\"digest\": %ld, \"digest_preempted\": %ld, ", digesting.passed_ns,
		digesting.preempted_ns);
	fprintf(out, "\"await_reply\": %ld}\n", await_ns);
	return fclose(out);
}
