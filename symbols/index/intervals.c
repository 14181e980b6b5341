#include "symbols/index/intervals.h"

static size_t end_of_run(const intervals *list, size_t first)
{
	size_t end = MIN_OF(first + 1, list->count);
	while (end < list->count && list->items[end - 1].start <= list->items[end].start)
		end++;
	return end;
}

// The part of a sorted run that is not yet merged.
struct run {
	const struct interval *next, *end;
};

typedef VECTOR(struct run) run_heap;

static bool comes_before(const struct interval *a, const struct interval *b)
{
	return a->start != b->start ? a->start < b->start : a < b;
}

static void sift_down(run_heap *heap, size_t hole)
{
	struct run *runs = heap->items, moved = runs[hole];
	for (size_t child = 2 * hole + 1; child < heap->count; child = 2 * hole + 1) {
		if (child + 1 < heap->count && comes_before(runs[child + 1].next, runs[child].next))
			child++;
		if (!comes_before(runs[child].next, moved.next))
			break;
		runs[hole] = runs[child];
		hole = child;
	}
	runs[hole] = moved;
}

// Debug information comes in long sorted runs that seldom interleave. Merging them all at once
// copies each interval once, and mostly leaves the heap as it is.
struct symfold_error *intervals_sort(intervals *list)
{
	if (end_of_run(list, 0) == list->count)
		return NULL;
	SCOPED_VALUE(vector_deinit) run_heap heap = {0};
	for (size_t first = 0, end; first < list->count; first = end) {
		end = end_of_run(list, first);
		TRY(vector_push(&heap, (struct run){list->items + first, list->items + end}));
	}
	for (size_t i = heap.count / 2; i--;)
		sift_down(&heap, i);

	intervals sorted = {0};
	TRY(vector_reserve(&sorted, list->count));
	while (heap.count) {
		struct run *first = heap.items;
		sorted.items[sorted.count++] = *first->next++;
		if (first->next == first->end)
			*first = heap.items[--heap.count];
		sift_down(&heap, 0);
	}
	vector_deinit(list);
	*list = sorted;
	return NULL;
}

// The intervals that have started, with the winner first.
typedef VECTOR(const struct interval *) interval_heap;

static bool beats(const struct interval *a, const struct interval *b)
{
	if (a->priority != b->priority)
		return a->priority > b->priority;
	return a->start != b->start ? a->start > b->start : a < b;
}

static struct symfold_error *heap_push(interval_heap *heap, const struct interval *interval)
{
	TRY(vector_reserve(heap, 1));
	size_t hole = heap->count++;
	for (; hole && beats(interval, heap->items[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap->items[hole] = heap->items[(hole - 1) / 2];
	heap->items[hole] = interval;
	return NULL;
}

static void heap_pop(interval_heap *heap)
{
	const struct interval *last = heap->items[--heap->count];
	size_t hole = 0;
	for (size_t child = 1; child < heap->count; child = 2 * hole + 1) {
		if (child + 1 < heap->count && beats(heap->items[child + 1], heap->items[child]))
			child++;
		if (!beats(heap->items[child], last))
			break;
		heap->items[hole] = heap->items[child];
		hole = child;
	}
	heap->items[hole] = last;
}

struct symfold_error *intervals_flatten(const intervals *list, interval_sink *sink, void *context)
{
	SCOPED_VALUE(vector_deinit) interval_heap heap = {0};
	struct interval piece = {0};
	uint64_t address = 0;
	for (size_t next = 0; next < list->count || heap.count;) {
		if (!heap.count)
			address = list->items[next].start;
		for (; next < list->count && list->items[next].start == address; next++)
			TRY(heap_push(&heap, &list->items[next]));

		const struct interval *winner = heap.items[0];
		if (!piece.end || piece.end != address || piece.value != winner->value) {
			if (piece.end)
				TRY(sink(context, &piece));
			piece = *winner;
			piece.start = address;
		}
		address = next < list->count ? MIN_OF(winner->end, list->items[next].start)
					     : winner->end;
		piece.end = address;
		while (heap.count && heap.items[0]->end <= address)
			heap_pop(&heap);
	}
	return piece.end ? sink(context, &piece) : NULL;
}

static struct symfold_error *collect(void *context, const struct interval *piece)
{
	return vector_push((intervals *)context, *piece);
}

struct symfold_error *intervals_make_disjoint(intervals *list)
{
	TRY(intervals_sort(list));
	SCOPED_VALUE(vector_deinit) intervals overlapping = *list;
	*list = (intervals){0};
	return intervals_flatten(&overlapping, collect, list);
}

size_t intervals_next(const intervals *list, uint64_t address)
{
	return VECTOR_PARTITION(item, list, item->end <= address);
}
