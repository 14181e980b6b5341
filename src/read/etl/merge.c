#include "read/etl/merge.h"

#include "base/limits.h"
#include "base/lookahead.h"

// What may be decoded ahead for each job. It is little, so that it stays in the processor's cache.
enum { BUFFERS_PER_JOB = 12, BYTES_PER_JOB = 4 << 20 };
enum { PREFETCH_BYTES = 256 };

// A buffer that is being read.
struct run {
	struct decoded_buffer decoded;
	size_t step, walk, record_offset; // of the next of each
	uint16_t cpu;
	bool is_synthetic;
};

// A buffer that is decoded ahead.
struct slot {
	struct etl_buffer buffer;
	struct decoded_buffer decoded;
	etl_bytes packed;
};

// Ties go by file position, since neighbours often share a time.
struct place {
	int64_t ticks;
	uint32_t buffer, run;
};

struct merge {
	struct etl_session *session;
	struct etl_pass *pass;
	VECTOR(struct place) unopened; // the earliest last
	VECTOR(struct place) heap;
	VECTOR(struct run) runs;
	u32_vector free_runs;
	uint64_t held_bytes;

	struct lookahead *lookahead;
	VECTOR(struct slot) slots;
	uint64_t bytes_ahead;
};

static void merge_deinit(struct merge *merge)
{
	lookahead_destroy(merge->lookahead);
	VECTOR_FOR_EACH(slot, &merge->slots) {
		decoded_buffer_deinit(&slot->decoded);
		vector_deinit(&slot->packed);
	}
	VECTOR_FOR_EACH(run, &merge->runs)
		decoded_buffer_deinit(&run->decoded);
	vector_deinit(&merge->slots);
	vector_deinit(&merge->unopened);
	vector_deinit(&merge->heap);
	vector_deinit(&merge->runs);
	vector_deinit(&merge->free_runs);
}

static bool precedes(const struct place *a, const struct place *b)
{
	return a->ticks < b->ticks || (a->ticks == b->ticks && a->buffer < b->buffer);
}

static int latest_first(const void *a, const void *b)
{
	return precedes(a, b) - precedes(b, a);
}

static void replace_top(struct merge *merge, struct place place)
{
	struct place *heap = merge->heap.items;
	size_t hole = 0;
	for (size_t child = 1; child < merge->heap.count; child = 2 * hole + 1) {
		child += child + 1 < merge->heap.count && precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &place))
			break;
		heap[hole] = heap[child];
		hole = child;
	}
	heap[hole] = place;
}

static struct symfold_error *push(struct merge *merge, struct place place)
{
	TRY(vector_push(&merge->heap, place));
	struct place *heap = merge->heap.items;
	size_t hole = merge->heap.count - 1;
	for (; hole && precedes(&place, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap[hole] = heap[(hole - 1) / 2];
	heap[hole] = place;
	return NULL;
}

static struct symfold_error *decode(void *context, size_t index)
{
	struct merge *merge = context;
	struct slot *slot = &merge->slots.items[index];
	return decoded_buffer_fill(&slot->decoded, merge->session, &slot->buffer,
				   merge->pass->selection, &slot->packed);
}

static void decode_ahead(struct merge *merge)
{
	uint64_t most_bytes = (uint64_t)BYTES_PER_JOB * (merge->slots.count / BUFFERS_PER_JOB);
	for (;;) {
		size_t pending = lookahead_pending(merge->lookahead);
		uint32_t index = lookahead_free_slot(merge->lookahead);
		if (index == NO_ID || pending == merge->unopened.count ||
		    merge->bytes_ahead > most_bytes)
			return;
		const struct place *next = vector_last(&merge->unopened) - pending;
		merge->slots.items[index].buffer = merge->session->buffers.items[next->buffer];
		merge->bytes_ahead += merge->slots.items[index].buffer.records_size;
		lookahead_submit(merge->lookahead);
	}
}

static struct symfold_error *close_run(struct merge *merge, uint32_t index)
{
	const struct decoded_buffer *decoded = &merge->runs.items[index].decoded;
	if (decoded->walks.count)
		TRY(merge->pass->release_walks(merge->pass->context));
	merge->held_bytes -= decoded_buffer_size(decoded);
	return vector_push(&merge->free_runs, index);
}

// Gives a run the oldest slot's buffer, and the slot that run's memory to use again.
static struct symfold_error *take_decoded(struct merge *merge, struct run *run)
{
	uint32_t index;
	TRY(lookahead_take(merge->lookahead, &index));
	struct slot *slot = &merge->slots.items[index];
	struct decoded_buffer spare = run->decoded;
	*run = (struct run){.decoded = slot->decoded,
			    .cpu = slot->buffer.cpu,
			    .is_synthetic = slot->buffer.file == NO_ID};
	slot->decoded = spare;
	merge->bytes_ahead -= slot->buffer.records_size;
	merge->held_bytes += decoded_buffer_size(&run->decoded);
	if (merge->held_bytes > LIMIT_ETL_OPEN_BUFFER_BYTES)
		return error_create(ERROR_LIMIT, "more than %u MiB of buffers overlap in time",
				    LIMIT_ETL_OPEN_BUFFER_BYTES >> 20);
	return NULL;
}

static struct symfold_error *open_earliest(struct merge *merge)
{
	decode_ahead(merge);
	struct place place = merge->unopened.items[--merge->unopened.count];
	if (merge->free_runs.count) {
		place.run = merge->free_runs.items[--merge->free_runs.count];
	} else {
		place.run = (uint32_t)merge->runs.count;
		TRY(vector_push(&merge->runs, (struct run){0}));
	}
	TRY(take_decoded(merge, &merge->runs.items[place.run]));
	const struct decoded_buffer *decoded = &merge->runs.items[place.run].decoded;
	if (decoded->fault)
		etl_session_report(merge->session, &merge->session->buffers.items[place.buffer],
				   decoded->fault);
	merge->pass->record_count += decoded->record_count;
	merge->pass->last_ticks = MAX_OF(merge->pass->last_ticks, decoded->last_ticks);
	if (!decoded->steps.count)
		return close_run(merge, place.run);
	place.ticks = decoded->steps.items[0].ticks;
	return push(merge, place);
}

// Another core wrote what a run holds, so it is fetched well before it is needed.
static void prefetch_ahead_of(const void *data)
{
	__builtin_prefetch((const void *)((uintptr_t)data + PREFETCH_BYTES));
}

static struct symfold_error *visit_next(const struct etl_pass *pass, struct run *run)
{
	const struct decoded_buffer *decoded = &run->decoded;
	const struct etl_step *step = &decoded->steps.items[run->step++];
	prefetch_ahead_of(step);
	if (step->is_walk) {
		const struct stack_walk *walk = &decoded->walks.items[run->walk++];
		prefetch_ahead_of(walk);
		prefetch_ahead_of(&walk->addresses);
		return pass->visit_walk(pass->context, walk);
	}
	struct bytes rest = bytes_of(decoded->records.items + run->record_offset,
				     decoded->records.count - run->record_offset);
	struct etl_record record;
	prefetch_ahead_of(rest.data);
	record.ticks = step->ticks;
	record.cpu = run->cpu;
	record.synthetic = run->is_synthetic;
	run->record_offset += etl_record_parse(rest, &record);
	return pass->visit(pass->context, &record);
}

static struct symfold_error *visit_earliest(struct merge *merge)
{
	struct place place = merge->heap.items[0];
	struct run *run = &merge->runs.items[place.run];
	const struct decoded_buffer *decoded = &run->decoded;
	TRY(visit_next(merge->pass, run));
	if (run->step < decoded->steps.count) {
		place.ticks = decoded->steps.items[run->step].ticks;
		replace_top(merge, place);
		return NULL;
	}
	replace_top(merge, merge->heap.items[--merge->heap.count]);
	return close_run(merge, place.run);
}

struct symfold_error *etl_merge(struct etl_session *session, struct etl_pass *pass)
{
	SCOPED_VALUE(merge_deinit)
	struct merge merge = {.session = session, .pass = pass};
	size_t total = session->buffers.count;
	for (uint32_t i = 0; i < total; i++)
		TRY(vector_push(&merge.unopened,
				(struct place){session->buffers.items[i].first_ticks, i, NO_ID}));
	vector_sort(&merge.unopened, latest_first);
	pass->last_ticks = session->clock.origin_ticks;
	unsigned jobs = workers_count(session->jobs);
	TRY(vector_resize(&merge.slots, jobs > 1 ? (size_t)jobs * BUFFERS_PER_JOB : 1));
	TRY(lookahead_create(jobs, merge.slots.count, decode, &merge, &merge.lookahead));

	while (merge.unopened.count || merge.heap.count) {
		if (merge.heap.count &&
		    (!merge.unopened.count ||
		     precedes(merge.heap.items, vector_last(&merge.unopened)))) {
			TRY(visit_earliest(&merge));
			continue;
		}
		TRY(monitor_progress(session->trace->monitor, pass->stage,
				     total - merge.unopened.count, total));
		TRY(open_earliest(&merge));
	}
	return NULL;
}
