#include "read/perf/queue.h"

#include <fcntl.h>

#include "base/file.h"

// Above the largest record, and small enough to stay in the cache while it is decoded.
enum { RUN_BYTES = 96 << 10 };
// Past this, runs from a pipe or a decompressor wait in a temporary file.
enum { MOST_HELD_BYTES = 16 << 20 };

struct run {
	uint64_t sequence;
	uint8_t *copy; // NULL while it is only at `place`
	uint32_t size, position;
	struct perf_place place;
	bool has_oldest;
	struct perf_oldest oldest; // the record at `position`
};

// Runs of different CPUs swap places at every other record, so what moves is small.
struct ranked_run {
	uint64_t time; // of its oldest record
	struct run *run;
};

struct perf_queue {
	const struct perf_attrs *attrs;
	VECTOR(struct ranked_run) heap;
	struct run growing;
	uint64_t growing_first_time, growing_last_time;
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

static void run_destroy(struct run *run)
{
	free(run->copy);
	free(run);
}

void perf_queue_destroy(struct perf_queue *queue)
{
	if (!queue)
		return;
	VECTOR_FOR_EACH(ranked, &queue->heap)
		run_destroy(ranked->run);
	vector_deinit(&queue->heap);
	fd_close(&queue->spill.fd);
	free(queue);
}

static inline bool precedes(struct ranked_run a, struct ranked_run b)
{
	return UNLIKELY(a.time == b.time) ? a.run->sequence < b.run->sequence : a.time < b.time;
}

// Puts `moved` in place of the heap's first.
static inline void sift_down(struct ranked_run *heap, size_t count, struct ranked_run moved)
{
	size_t parent = 0;
	for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
		child += child + 1 < count && precedes(heap[child + 1], heap[child]);
		if (!precedes(heap[child], moved))
			break;
		heap[parent] = heap[child];
	}
	heap[parent] = moved;
}

static void sift_up(struct ranked_run *heap, size_t child, struct ranked_run moved)
{
	for (; child && precedes(moved, heap[(child - 1) / 2]); child = (child - 1) / 2)
		heap[child] = heap[(child - 1) / 2];
	heap[child] = moved;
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
	SCOPED(free) struct run *run = NULL;
	TRY(ALLOCATE(run, 1));
	*run = queue->growing;
	if (run->place.fd < 0 && queue->held_bytes > MOST_HELD_BYTES && !queue->cannot_spill)
		try_to_spill(queue, run);
	if (run->place.fd < 0) {
		TRY(allocate_copy(queue, run));
		memcpy(run->copy, queue->staged, run->size);
	}
	queue->growing = (struct run){.sequence = run->sequence + 1};
	sift_up(queue->heap.items, queue->heap.count++,
		(struct ranked_run){queue->growing_first_time, TAKE(run)});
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
		queue->growing_first_time = time;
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
static inline bool find_oldest(struct run *run)
{
	const uint8_t *data = run->copy ?: run->oldest.file.data + run->place.offset;
	run->has_oldest = perf_record_in(bytes_of(data + run->position, run->size - run->position),
					 &run->oldest.record);
	if (run->has_oldest)
		perf_prefetch_after(perf_record_bytes(run->oldest.record));
	return run->has_oldest;
}

static struct symfold_error *open_run(struct perf_queue *queue, struct run *run)
{
	if (run->place.mapped)
		run->oldest.file = run->place.mapped->bytes;
	else if (!run->copy)
		TRY(load_run(queue, run));
	return !run->position && find_oldest(run) ? NULL : perf_error_file_changed();
}

struct symfold_error *perf_queue_peek(struct perf_queue *queue, uint64_t limit,
				      const struct perf_oldest **out)
{
	*out = NULL;
	if (UNLIKELY(queue->growing.size))
		TRY(close_run(queue));
	if (!queue->heap.count || queue->heap.items->time > limit)
		return NULL;
	struct run *run = queue->heap.items->run;
	if (UNLIKELY(!run->has_oldest))
		TRY(open_run(queue, run));
	*out = &run->oldest;
	return NULL;
}

static void finish_run(struct perf_queue *queue, struct run *run)
{
	if (run->place.mapped)
		mapped_stream_finish(run->place.mapped, run->place.offset, run->size);
	else
		queue->held_bytes -= run->size;
	run_destroy(run);
}

void perf_queue_pop(struct perf_queue *queue)
{
	struct ranked_run first = queue->heap.items[0];
	struct run *run = first.run;
	run->position += (uint32_t)perf_record_bytes(run->oldest.record).size;
	if (UNLIKELY(run->position == run->size)) {
		first = queue->heap.items[--queue->heap.count];
		finish_run(queue, run);
	} else if (find_oldest(run)) {
		first.time = perf_attrs_sort_time(queue->attrs, run->oldest.record);
	}
	sift_down(queue->heap.items, queue->heap.count, first);
}
