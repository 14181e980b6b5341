#include "read/perf/queue.h"

#include <fcntl.h>

#include "base/file.h"

// Above the largest record, and small enough to stay in the cache while it is decoded.
enum { RUN_BYTES = 96 << 10 };
// Past this, runs from a pipe or a decompressor wait in a temporary file.
enum { MOST_HELD_BYTES = 16 << 20 };

struct run {
	uint64_t time; // of the record at `position`
	uint64_t sequence;
	uint8_t *copy; // NULL while it is only at `place`
	uint32_t size, position;
	struct perf_place place;
};

struct perf_queue {
	const struct perf_attrs *attrs;
	VECTOR(struct run) heap;
	struct perf_oldest oldest;
	struct run growing;
	uint64_t growing_last_time;
	size_t held_bytes;
	struct perf_place spill; // its end
	bool cannot_spill;
	uint8_t staged[RUN_BYTES]; // the growing run, if it has no place
};

struct symfold_error *perf_queue_create(const struct perf_attrs *attrs, struct perf_queue **out)
{
	TRY(ALLOCATE(*out, 1));
	(*out)->attrs = attrs;
	(*out)->spill.fd = -1;
	return NULL;
}

void perf_queue_destroy(struct perf_queue *queue)
{
	if (!queue)
		return;
	VECTOR_FOR_EACH(run, &queue->heap)
		free(run->copy);
	vector_deinit(&queue->heap);
	fd_close(&queue->spill.fd);
	free(queue);
}

static inline bool precedes(const struct run *a, const struct run *b)
{
	return a->time < b->time || (a->time == b->time && a->sequence < b->sequence);
}

static void swap_runs(struct run *a, struct run *b)
{
	struct run held = *a;
	*a = *b;
	*b = held;
}

static void sift_down(struct run *heap, size_t count)
{
	for (size_t parent = 0, child; (child = 2 * parent + 1) < count; parent = child) {
		child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &heap[parent]))
			break;
		swap_runs(&heap[child], &heap[parent]);
	}
}

static void sift_up(struct run *heap, size_t child)
{
	for (; child && precedes(&heap[child], &heap[(child - 1) / 2]); child = (child - 1) / 2)
		swap_runs(&heap[child], &heap[(child - 1) / 2]);
}

// Without room on disk the run stays in memory, which costs nothing but that memory.
static void try_to_spill(struct perf_queue *queue, struct run *run)
{
	SCOPED(error_destroy) struct symfold_error *err = NULL;
	if (queue->spill.fd < 0)
		err = file_create_temporary(&queue->spill.fd);
	if (!err)
		err = file_write(queue->spill.fd, bytes_of(queue->staged, run->size));
	queue->cannot_spill = err;
	if (!err) {
		run->place = queue->spill;
		queue->spill.offset += run->size;
	}
}

static struct symfold_error *allocate_copy(struct perf_queue *queue, struct run *run)
{
	run->copy = malloc(run->size);
	if (!run->copy)
		return error_no_memory();
	queue->held_bytes += run->size;
	return NULL;
}

static struct symfold_error *close_run(struct perf_queue *queue)
{
	TRY(vector_reserve(&queue->heap, 1));
	struct run run = queue->growing;
	if (run.place.fd < 0 && queue->held_bytes > MOST_HELD_BYTES && !queue->cannot_spill)
		try_to_spill(queue, &run);
	if (run.place.fd < 0) {
		TRY(allocate_copy(queue, &run));
		memcpy(run.copy, queue->staged, run.size);
	}
	queue->heap.items[queue->heap.count] = run;
	sift_up(queue->heap.items, queue->heap.count++);
	queue->growing = (struct run){.sequence = run.sequence + 1};
	return NULL;
}

struct symfold_error *perf_queue_add(struct perf_queue *queue, struct perf_record record,
				     uint64_t time, const struct perf_place *place)
{
	struct run *run = &queue->growing;
	struct bytes whole = perf_record_bytes(record);
	bool adjacent = place->fd == run->place.fd && place->mapped == run->place.mapped &&
			(place->fd < 0 || place->offset == run->place.offset + run->size);
	if (run->size &&
	    (!adjacent || time < queue->growing_last_time || run->size + whole.size > RUN_BYTES))
		TRY(close_run(queue));
	if (!run->size) {
		run->time = time;
		run->place = *place;
	}
	if (place->fd < 0)
		memcpy(queue->staged + run->size, whole.data, whole.size);
	run->size += (uint32_t)whole.size;
	queue->growing_last_time = time;
	return NULL;
}

struct symfold_error *perf_error_file_changed(void)
{
	return error_create(ERROR_DAMAGED, "the file changed while it was being read");
}

static struct symfold_error *load_run(struct perf_queue *queue, struct run *run)
{
	size_t size;
	TRY(allocate_copy(queue, run));
	TRY(file_read_at(run->place.fd, run->place.offset, run->copy, run->size, &size));
	if (run->place.fd == queue->spill.fd)
		fallocate(run->place.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)run->place.offset, run->size);
	return size == run->size ? NULL : perf_error_file_changed();
}

// The bytes were checked when they were added, but a file can change between two reads.
static inline bool find_record(const struct run *run, struct perf_record *out)
{
	const uint8_t *data = run->copy ?: run->place.mapped->bytes.data + run->place.offset;
	return perf_record_in(bytes_of(data + run->position, run->size - run->position), out);
}

struct symfold_error *perf_queue_peek(struct perf_queue *queue, uint64_t limit,
				      const struct perf_oldest **out)
{
	*out = NULL;
	if (UNLIKELY(queue->growing.size))
		TRY(close_run(queue));
	struct run *run = queue->heap.items;
	if (!queue->heap.count || run->time > limit)
		return NULL;
	if (UNLIKELY(!run->copy && !run->place.mapped))
		TRY(load_run(queue, run));
	if (UNLIKELY(!find_record(run, &queue->oldest.record)))
		return perf_error_file_changed();
	queue->oldest.file = run->place.mapped ? run->place.mapped->bytes : (struct bytes){0};
	perf_prefetch_after(perf_record_bytes(queue->oldest.record));
	*out = &queue->oldest;
	return NULL;
}

static void release_run(struct perf_queue *queue, struct run *run)
{
	if (run->place.mapped)
		mapped_stream_finish(run->place.mapped, run->place.offset, run->size);
	else
		queue->held_bytes -= run->size;
	free(run->copy);
}

void perf_queue_pop(struct perf_queue *queue)
{
	struct run *run = queue->heap.items;
	struct perf_record next;
	run->position += (uint32_t)perf_record_bytes(queue->oldest.record).size;
	if (run->position == run->size) {
		release_run(queue, run);
		*run = queue->heap.items[--queue->heap.count];
	} else if (find_record(run, &next)) {
		run->time = perf_attrs_sort_time(queue->attrs, next);
	}
	sift_down(queue->heap.items, queue->heap.count);
}
