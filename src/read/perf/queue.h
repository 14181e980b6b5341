// Puts records in time order. Each CPU's buffer is sorted already, so the queue
// merges runs of records and never handles them one by one. A run that lies in a
// file is only remembered, and read again when its turn comes; so memory depends
// on the number of CPUs, not on how far the file is out of order.
#ifndef SYMFOLD_READ_PERF_QUEUE_H
#define SYMFOLD_READ_PERF_QUEUE_H

#include "read/perf/attr.h"

// Where a record can be read again. `fd` is -1 if it cannot.
struct perf_place {
	int fd;
	uint64_t offset;
};

struct perf_queue;

// Borrows `attrs`, to find each record's time.
MUST_USE struct symfold_error *perf_queue_create(const struct perf_attrs *attrs,
						 struct perf_queue **out);
void perf_queue_destroy(struct perf_queue *queue);

// Records of equal time keep their order.
MUST_USE struct symfold_error *perf_queue_add(struct perf_queue *queue, const uint8_t *record,
					      uint64_t time, struct perf_place place);
// The oldest record, valid until the queue next changes; NULL if none is as old as `limit`.
MUST_USE struct symfold_error *perf_queue_peek(struct perf_queue *queue, uint64_t limit,
					       const uint8_t **out);
// Drops the record that perf_queue_peek() just gave.
void perf_queue_pop(struct perf_queue *queue);

#endif
