#include "record/backlog.h"

enum { MOST_SPARES = 4 };

static void destroy_chain(struct record_batch *batch)
{
	while (batch) {
		struct record_batch *next = batch->next;
		buffer_deinit(&batch->bytes);
		vector_deinit(&batch->entries);
		free(batch);
		batch = next;
	}
}

void backlog_deinit(struct backlog *backlog)
{
	destroy_chain(TAKE(backlog->first));
	destroy_chain(TAKE(backlog->spares));
}

static size_t memory_of(const struct record_batch *batch)
{
	return sizeof(*batch) + buffer_size(&batch->bytes) +
	       batch->entries.count * sizeof(*batch->entries.items);
}

struct symfold_error *backlog_new_batch(struct backlog *backlog, struct record_batch **out)
{
	pthread_mutex_lock(&backlog->lock);
	*out = backlog->spares;
	if (*out) {
		backlog->spares = TAKE((*out)->next);
		backlog->spare_count--;
	}
	pthread_mutex_unlock(&backlog->lock);
	return *out ? NULL : ALLOCATE(*out, 1);
}

void backlog_add(struct backlog *backlog, struct record_batch *batch)
{
	pthread_mutex_lock(&backlog->lock);
	*(backlog->first ? &backlog->last->next : &backlog->first) = batch;
	backlog->last = batch;
	backlog->waiting_bytes += memory_of(batch);
	pthread_mutex_unlock(&backlog->lock);
	pthread_cond_signal(&backlog->changed);
}

void backlog_close(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	backlog->is_closed = true;
	pthread_mutex_unlock(&backlog->lock);
	pthread_cond_signal(&backlog->changed);
}

struct record_batch *backlog_take(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	while (!backlog->first && !backlog->is_closed)
		pthread_cond_wait(&backlog->changed, &backlog->lock);
	struct record_batch *batch = backlog->first;
	if (batch) {
		backlog->first = TAKE(batch->next);
		backlog->waiting_bytes -= memory_of(batch);
	}
	pthread_mutex_unlock(&backlog->lock);
	return batch;
}

void backlog_recycle(struct backlog *backlog, struct record_batch *batch)
{
	if (!batch)
		return;
	buffer_clear(&batch->bytes);
	batch->entries.count = 0;
	pthread_mutex_lock(&backlog->lock);
	if (backlog->spare_count < MOST_SPARES) {
		batch->next = backlog->spares;
		backlog->spares = TAKE(batch);
		backlog->spare_count++;
	}
	pthread_mutex_unlock(&backlog->lock);
	destroy_chain(batch);
}

size_t backlog_bytes(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	size_t bytes = backlog->waiting_bytes;
	pthread_mutex_unlock(&backlog->lock);
	return bytes;
}
