#include "base/relay.h"

#include <pthread.h>

// Waking a thread costs a good part of a slot's work, so each side sleeps until it has this many.
enum { SLOTS_PER_WAKING = RELAY_SLOTS / 2 };

struct relay {
	workers_task *task;
	void *context;
	size_t slot_count;
	enum { THREAD_WANTED, THREAD_RUNNING, THREAD_NONE } thread_state;
	pthread_t thread;
	bool may_be_busy;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t passed, done;
	bool stops;
	struct symfold_error *err;
};

struct symfold_error *relay_create(unsigned jobs, size_t slot_count, workers_task *task,
				   void *context, struct relay **out)
{
	TRY(ALLOCATE(*out, 1));
	**out = (struct relay){
		.task = task,
		.context = context,
		.slot_count = slot_count,
		.thread_state = workers_count(jobs) > 1 ? THREAD_WANTED : THREAD_NONE,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	return NULL;
}

void relay_destroy(struct relay *relay)
{
	if (!relay)
		return;
	if (relay->thread_state == THREAD_RUNNING) {
		pthread_mutex_lock(&relay->lock);
		relay->stops = true;
		pthread_cond_broadcast(&relay->changed);
		pthread_mutex_unlock(&relay->lock);
		pthread_join(relay->thread, NULL);
	}
	error_destroy(relay->err);
	free(relay);
}

static void *work(void *argument)
{
	struct relay *relay = argument;
	pthread_mutex_lock(&relay->lock);
	while (!relay->stops) {
		if (relay->done == relay->passed || relay->err) {
			pthread_cond_wait(&relay->changed, &relay->lock);
			continue;
		}
		size_t slot = relay->done % relay->slot_count;
		pthread_mutex_unlock(&relay->lock);
		struct symfold_error *err = relay->task(relay->context, slot);
		pthread_mutex_lock(&relay->lock);
		relay->err = err;
		size_t waiting = relay->passed - ++relay->done;
		if (err || !waiting || waiting == relay->slot_count - SLOTS_PER_WAKING)
			pthread_cond_broadcast(&relay->changed);
	}
	pthread_mutex_unlock(&relay->lock);
	return NULL;
}

// Needs the lock, and releases it.
static struct symfold_error *wait_for(struct relay *relay, size_t most_waiting)
{
	while (!relay->err && relay->passed - relay->done > most_waiting)
		pthread_cond_wait(&relay->changed, &relay->lock);
	if (relay->err)
		relay->done = relay->passed;
	struct symfold_error *err = TAKE(relay->err);
	pthread_mutex_unlock(&relay->lock);
	return err;
}

struct symfold_error *relay_pass(struct relay *relay, size_t *slot)
{
	// A thread that cannot start only costs speed.
	if (relay->thread_state == THREAD_WANTED)
		relay->thread_state = pthread_create(&relay->thread, NULL, work, relay)
					      ? THREAD_NONE
					      : THREAD_RUNNING;
	if (relay->thread_state == THREAD_NONE)
		return relay->task(relay->context, *slot);

	relay->may_be_busy = true;
	pthread_mutex_lock(&relay->lock);
	*slot = ++relay->passed % relay->slot_count;
	if (relay->passed - relay->done == SLOTS_PER_WAKING)
		pthread_cond_broadcast(&relay->changed);
	return wait_for(relay, relay->slot_count - 1);
}

struct symfold_error *relay_wait(struct relay *relay)
{
	if (!relay->may_be_busy)
		return NULL;
	relay->may_be_busy = false;
	pthread_mutex_lock(&relay->lock);
	pthread_cond_broadcast(&relay->changed);
	return wait_for(relay, 0);
}
