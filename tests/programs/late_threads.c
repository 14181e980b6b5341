// Starts threads just while a recorder attaches. It reads the recorder's pid, and at the end of its
// input each thread renames itself once. It then prints how many there were.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { EARLY_THREADS = 150, ALL_THREADS = 200 };

static pthread_barrier_t end_of_input;

static void *rename_at_end(void *unused)
{
	pthread_barrier_wait(&end_of_input);
	prctl(PR_SET_NAME, "renamed");
	return unused;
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
	pthread_t threads[ALL_THREADS];
	pthread_barrier_init(&end_of_input, NULL, ALL_THREADS + 1);
	for (int i = 0, recorder; i < ALL_THREADS; i++) {
		if (i == EARLY_THREADS) {
			puts("started");
			fflush(stdout);
			if (scanf("%d", &recorder) != 1)
				return 1;
			wait_for_attach(recorder);
		}
		if (pthread_create(&threads[i], NULL, rename_at_end, NULL))
			return 1;
	}
	while (getchar() != EOF)
		;
	pthread_barrier_wait(&end_of_input);
	for (int i = 0; i < ALL_THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("%d\n", ALL_THREADS);
	return 0;
}
