// Records that have left the rings and wait to be unwound. One thread adds batches, and another
// takes them.
#ifndef SYMFOLD_RECORD_BACKLOG_H
#define SYMFOLD_RECORD_BACKLOG_H

#include <pthread.h>

#include "base/buffer.h"

struct binary;

struct record_batch_entry {
	size_t offset;	       // of the record in `bytes`
	struct binary *binary; // the file that a mapping is of, if that is being held
};

// The records of one pass over all the rings.
struct record_batch {
	struct buffer bytes;
	VECTOR(struct record_batch_entry) entries;
	struct record_batch *next;
};

struct backlog {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct record_batch *first, *last;
	// Fresh memory costs a page fault for every 4 KiB of stack, so batches are used again.
	struct record_batch *spares;
	size_t spare_count, waiting_bytes;
	bool is_closed;
};

#define BACKLOG_INITIALIZER                                                                        \
	{                                                                                          \
		.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER             \
	}

void backlog_deinit(struct backlog *backlog);
// An empty batch, for backlog_add() or backlog_recycle().
MUST_USE struct symfold_error *backlog_new_batch(struct backlog *backlog,
						 struct record_batch **out);
void backlog_add(struct backlog *backlog, struct record_batch *batch);
// No more will be added.
void backlog_close(struct backlog *backlog);
// Waits for the oldest batch. NULL once all have been taken.
struct record_batch *backlog_take(struct backlog *backlog);
// `batch` may be NULL.
void backlog_recycle(struct backlog *backlog, struct record_batch *batch);
// The memory of the batches that wait.
size_t backlog_bytes(struct backlog *backlog);

#endif
