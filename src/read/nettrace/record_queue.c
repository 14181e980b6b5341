#include "read/nettrace/record_queue.h"

void record_queue_deinit(struct record_queue *queue)
{
	vector_deinit(&queue->records);
	vector_deinit(&queue->payloads);
	vector_deinit(&queue->runs);
}

static bool comes_first(const struct record_queue *queue, struct record_run a, struct record_run b)
{
	uint64_t a_ticks = queue->records.items[a.next].ticks;
	uint64_t b_ticks = queue->records.items[b.next].ticks;
	return a_ticks < b_ticks || (a_ticks == b_ticks && a.next < b.next);
}

// The runs form a binary heap, with the one whose next record is oldest on top.
static inline void sift_down(struct record_queue *queue, size_t at)
{
	struct record_run *runs = queue->runs.items, moved = runs[at];
	for (size_t child; (child = 2 * at + 1) < queue->runs.count; at = child) {
		if (child + 1 < queue->runs.count &&
		    comes_first(queue, runs[child + 1], runs[child]))
			child++;
		if (comes_first(queue, moved, runs[child]))
			break;
		runs[at] = runs[child];
	}
	runs[at] = moved;
}

static struct symfold_error *find_runs(struct record_queue *queue)
{
	const struct queued_record *records = queue->records.items;
	queue->runs.count = 0;
	for (size_t start = 0, end = 1; end <= queue->records.count; end++) {
		if (end == queue->records.count || records[end].ticks < records[end - 1].ticks) {
			TRY(vector_push(&queue->runs, (struct record_run){start, end}));
			start = end;
		}
	}
	for (size_t at = queue->runs.count / 2; at-- > 0;)
		sift_down(queue, at);
	return NULL;
}

static void keep_later_records(struct record_queue *queue, uint64_t last_ticks)
{
	size_t kept = 0, kept_bytes = 0;
	VECTOR_FOR_EACH(record, &queue->records) {
		if (record->ticks <= last_ticks)
			continue;
		if (record->payload_size)
			memmove(queue->payloads.items + kept_bytes,
				queue->payloads.items + record->payload_start,
				record->payload_size);
		record->payload_start = kept_bytes;
		kept_bytes += record->payload_size;
		queue->records.items[kept++] = *record;
	}
	queue->records.count = kept;
	queue->payloads.count = kept_bytes;
}

struct symfold_error *record_queue_drain(struct record_queue *queue, uint64_t last_ticks,
					 record_consumer *consume, void *context)
{
	TRY(find_runs(queue));
	const uint8_t *payloads = queue->payloads.items ?: (const uint8_t *)"";
	while (queue->runs.count) {
		struct record_run *oldest = &queue->runs.items[0];
		const struct queued_record *record = &queue->records.items[oldest->next];
		if (record->ticks > last_ticks) {
			keep_later_records(queue, last_ticks);
			return NULL;
		}
		TRY(consume(context, record,
			    bytes_of(payloads + record->payload_start, record->payload_size)));
		if (++oldest->next == oldest->end)
			*oldest = queue->runs.items[--queue->runs.count];
		sift_down(queue, 0);
	}
	queue->records.count = queue->payloads.count = 0;
	return NULL;
}
