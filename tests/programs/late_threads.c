// Starts threads for as long as a recorder attaches, which is until perf.data is there. It reads
// the recorder's pid, and at the end of its input each thread renames itself once. It then prints
// how many there were.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { EARLY_THREADS = 20, MOST_THREADS = 400 };

static sem_t end_of_input;
static pthread_t threads[MOST_THREADS];
static int thread_count;

static void *rename_at_end(void *unused)
{
	sem_wait(&end_of_input);
	prctl(PR_SET_NAME, "renamed");
	return unused;
}

static void start_thread(void)
{
	if (pthread_create(&threads[thread_count++], NULL, rename_at_end, NULL))
		exit(1);
}

// A recorder has this many descriptors only once it has opened events on the first threads.
static void wait_for_attach(int recorder)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/fd/%ld", recorder,
		 16 + 3 * sysconf(_SC_NPROCESSORS_ONLN));
	for (int tries = 0; tries < 100000 && access(path, F_OK); tries++)
		usleep(20);
}

int main(void)
{
	sem_init(&end_of_input, 0, 0);
	while (thread_count < EARLY_THREADS)
		start_thread();
	puts("started");
	fflush(stdout);
	int recorder;
	if (scanf("%d", &recorder) != 1)
		return 1;
	wait_for_attach(recorder);
	while (thread_count < MOST_THREADS && access("perf.data", F_OK))
		start_thread();
	while (getchar() != EOF)
		;
	for (int i = 0; i < thread_count; i++)
		sem_post(&end_of_input);
	for (int i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	printf("%d\n", thread_count);
	return 0;
}
