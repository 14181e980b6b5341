#include "base/workers.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>

enum { MOST_THREADS = 64, TICK_NS = 100 * 1000 * 1000 };

struct batch {
	workers_task *task;
	void *context;
	size_t count;
	pthread_mutex_t lock;
	size_t next, failed_index;
	struct symfold_error *err;
};

unsigned workers_count(unsigned jobs)
{
	cpu_set_t cpus;
	if (!jobs)
		jobs = sched_getaffinity(0, sizeof(cpus), &cpus) ? 1 : (unsigned)CPU_COUNT(&cpus);
	return MIN_OF(jobs, MOST_THREADS);
}

static void *work(void *argument)
{
	struct batch *batch = argument;
	pthread_mutex_lock(&batch->lock);
	while (!batch->err && batch->next < batch->count) {
		size_t index = batch->next++;
		pthread_mutex_unlock(&batch->lock);
		SCOPED(error_destroy)
		struct symfold_error *err = batch->task(batch->context, index);
		pthread_mutex_lock(&batch->lock);
		if (err && (!batch->err || index < batch->failed_index)) {
			error_destroy(batch->err);
			batch->err = TAKE(err);
			batch->failed_index = index;
		}
	}
	pthread_mutex_unlock(&batch->lock);
	return NULL;
}

struct symfold_error *workers_run(unsigned jobs, size_t count, workers_task *task, void *context)
{
	struct batch batch = {
		.task = task,
		.context = context,
		.count = count,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	pthread_t threads[MOST_THREADS];
	size_t wanted = workers_count(jobs), started = 0;
	// A thread that cannot start only costs speed.
	while (started + 1 < MIN_OF(wanted, count) &&
	       !pthread_create(&threads[started], NULL, work, &batch))
		started++;
	work(&batch);
	while (started)
		pthread_join(threads[--started], NULL);
	return batch.err;
}

struct delegation {
	unsigned jobs;
	size_t count;
	workers_task *task;
	void *context;
};

static void *run_delegation(void *argument)
{
	const struct delegation *all = argument;
	return workers_run(all->jobs, all->count, all->task, all->context);
}

struct symfold_error *workers_run_watched(unsigned jobs, size_t count, workers_task *task,
					  void (*tick)(void *context), void *context)
{
	struct delegation all = {jobs, count, task, context};
	pthread_t thread;
	if (!count || pthread_create(&thread, NULL, run_delegation, &all))
		return run_delegation(&all);
	for (;; tick(context)) {
		struct timespec until;
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_nsec += TICK_NS;
		until.tv_sec += until.tv_nsec / 1000000000;
		until.tv_nsec %= 1000000000;
		void *err;
		if (!pthread_timedjoin_np(thread, &err, &until))
			return err;
	}
}
