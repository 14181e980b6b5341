#include "base/lookahead.h"

#include <pthread.h>

#include "base/vector.h"

struct outcome {
	bool is_done;
	struct symfold_error *err;
};

struct lookahead {
	workers_task *task;
	void *context;
	size_t slot_count, taken;
	VECTOR(pthread_t) threads;
	size_t most_threads;

	pthread_mutex_t lock;
	pthread_cond_t has_work, has_outcome;
	size_t submitted, started, sleepers;
	bool stops;
	VECTOR(struct outcome) outcomes;
};

struct symfold_error *lookahead_create(unsigned jobs, size_t slot_count, workers_task *task,
				       void *context, struct lookahead **out)
{
	struct lookahead *lookahead;
	TRY(ALLOCATE(lookahead, 1));
	*lookahead = (struct lookahead){
		.task = task,
		.context = context,
		.slot_count = slot_count,
		.most_threads = workers_count(jobs) - 1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_work = PTHREAD_COND_INITIALIZER,
		.has_outcome = PTHREAD_COND_INITIALIZER,
	};
	struct symfold_error *err =
		vector_resize(&lookahead->outcomes, slot_count)
			?: vector_reserve(&lookahead->threads, lookahead->most_threads);
	if (err)
		lookahead_destroy(lookahead);
	else
		*out = lookahead;
	return err;
}

void lookahead_destroy(struct lookahead *lookahead)
{
	if (!lookahead)
		return;
	pthread_mutex_lock(&lookahead->lock);
	lookahead->stops = true;
	pthread_cond_broadcast(&lookahead->has_work);
	pthread_mutex_unlock(&lookahead->lock);
	VECTOR_FOR_EACH(thread, &lookahead->threads)
		pthread_join(*thread, NULL);
	VECTOR_FOR_EACH(outcome, &lookahead->outcomes)
		error_destroy(outcome->err);
	vector_deinit(&lookahead->threads);
	vector_deinit(&lookahead->outcomes);
	free(lookahead);
}

size_t lookahead_pending(const struct lookahead *lookahead)
{
	return lookahead->submitted - lookahead->taken;
}

uint32_t lookahead_free_slot(const struct lookahead *lookahead)
{
	return lookahead_pending(lookahead) < lookahead->slot_count
		       ? (uint32_t)(lookahead->submitted % lookahead->slot_count)
		       : NO_ID;
}

// Needs the lock, which it gives up while the task runs.
static void run_next(struct lookahead *lookahead)
{
	size_t slot = lookahead->started++ % lookahead->slot_count;
	pthread_mutex_unlock(&lookahead->lock);
	struct symfold_error *err = lookahead->task(lookahead->context, slot);
	pthread_mutex_lock(&lookahead->lock);
	lookahead->outcomes.items[slot] = (struct outcome){.is_done = true, .err = err};
	pthread_cond_signal(&lookahead->has_outcome);
}

static void *work(void *argument)
{
	struct lookahead *lookahead = argument;
	pthread_mutex_lock(&lookahead->lock);
	while (!lookahead->stops) {
		if (lookahead->started < lookahead->submitted) {
			run_next(lookahead);
			continue;
		}
		lookahead->sleepers++;
		pthread_cond_wait(&lookahead->has_work, &lookahead->lock);
		lookahead->sleepers--;
	}
	pthread_mutex_unlock(&lookahead->lock);
	return NULL;
}

// Needs the lock. A thread that cannot start only costs speed.
static void add_worker(struct lookahead *lookahead)
{
	size_t *count = &lookahead->threads.count;
	if (lookahead->sleepers)
		pthread_cond_signal(&lookahead->has_work);
	else if (*count == lookahead->most_threads)
		return;
	else if (pthread_create(&lookahead->threads.items[*count], NULL, work, lookahead))
		lookahead->most_threads = *count;
	else
		++*count;
}

void lookahead_submit(struct lookahead *lookahead)
{
	pthread_mutex_lock(&lookahead->lock);
	// Waking a thread can cost as much as a short task, so it is woken for several.
	size_t waiting = ++lookahead->submitted - lookahead->started;
	if (waiting >= MAX_OF(lookahead_pending(lookahead) / 3, 2))
		add_worker(lookahead);
	pthread_mutex_unlock(&lookahead->lock);
}

struct symfold_error *lookahead_take(struct lookahead *lookahead, uint32_t *slot_out)
{
	*slot_out = (uint32_t)(lookahead->taken++ % lookahead->slot_count);
	struct outcome *outcome = &lookahead->outcomes.items[*slot_out];
	pthread_mutex_lock(&lookahead->lock);
	while (!outcome->is_done) {
		size_t waiting = lookahead->submitted - lookahead->started;
		if (waiting > 1)
			add_worker(lookahead);
		if (waiting)
			run_next(lookahead);
		else
			pthread_cond_wait(&lookahead->has_outcome, &lookahead->lock);
	}
	outcome->is_done = false;
	struct symfold_error *err = TAKE(outcome->err);
	pthread_mutex_unlock(&lookahead->lock);
	return err;
}
