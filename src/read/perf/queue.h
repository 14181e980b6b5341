// Puts records in time order. Each CPU's buffer is sorted already, so the queue
// merges runs of records and never handles them one by one. A run that lies in a
// file is only remembered, and read again when its turn comes; so memory depends
// on the number of CPUs, not on how far the file is out of order.
#ifndef SYMFOLD_READ_PERF_QUEUE_H
#define SYMFOLD_READ_PERF_QUEUE_H

#include "base/mapped_stream.h"
#include "read/perf/attr.h"

// Where a record can be read again. `fd` is -1 if it cannot.
struct perf_place {
	int fd;
	uint64_t offset;
	struct mapped_stream *mapped; // if set, it holds the record
};

struct perf_queue;

// Borrows `attrs`, to find each record's time.
MUST_USE struct symfold_error *perf_queue_create(const struct perf_attrs *attrs,
						 struct perf_queue **out);
void perf_queue_destroy(struct perf_queue *queue);

// Records of equal time keep their order.
MUST_USE struct symfold_error *perf_queue_add(struct perf_queue *queue, struct perf_record record,
					      uint64_t time, const struct perf_place *place);

struct perf_oldest {
	struct perf_record record;
	// The mapped file that holds it. If this is empty, it is valid until the queue next
	// changes.
	struct bytes file;
};

// Gives NULL if no record is as old as `limit`.
MUST_USE struct symfold_error *perf_queue_peek(struct perf_queue *queue, uint64_t limit,
					       const struct perf_oldest **out);
// Drops the record that perf_queue_peek() just gave.
void perf_queue_pop(struct perf_queue *queue);

NEW_ERROR struct symfold_error *perf_error_file_changed(void);

#endif
