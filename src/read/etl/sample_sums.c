#include "read/etl/sample_sums.h"

enum { MOST_SUMS = 1 << 19, FRAGMENTS_AHEAD = 8, ADDRESSES_AHEAD = 3 };
enum { PREFETCH_GROUP = 32, BATCH_SAMPLES = 2048, SAMPLES_PER_COUNTING = 64 * BATCH_SAMPLES };

static uint64_t hash_sum(const struct sample_sum *sum)
{
	return hash_pair(map_key(sum->stack.kernel, sum->stack.user), map_key(sum->type, sum->tid));
}

static struct symfold_error *add_to_sums(struct sample_sums *sums, const struct sample_sum *sample,
					 uint64_t hash)
{
	TABLE_FOR_EACH_MATCH(id, &sums->table, hash) {
		struct sample_sum *sum = &sums->sums.items[id];
		if (sum->stack.kernel == sample->stack.kernel &&
		    sum->stack.user == sample->stack.user && sum->tid == sample->tid &&
		    sum->pid == sample->pid && sum->type == sample->type &&
		    sum->count < UINT32_MAX) {
			sum->weight = saturating_add(sum->weight, sample->weight);
			sum->count++;
			return NULL;
		}
	}
	TRY(vector_push(&sums->sums, *sample));
	return table_insert(&sums->table, hash, sums->sums.count - 1);
}

static struct symfold_error *sum_group(struct sample_sums *sums, const struct sample_sum *samples,
				       size_t count)
{
	uint64_t hashes[PREFETCH_GROUP];
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_sum(&samples[i]);
		table_prefetch(&sums->table, hashes[i]);
	}
	for (size_t i = 0; i < count; i++)
		TABLE_PREFETCH_ITEM(&sums->table, hashes[i], sums->sums.items);
	for (size_t i = 0; i < count; i++)
		TRY(add_to_sums(sums, &samples[i], hashes[i]));
	return NULL;
}

static struct symfold_error *sum_batch(void *context, size_t slot)
{
	struct sample_sums *sums = context;
	struct sample_batch *batch = &sums->batches[slot];
	size_t count = batch->samples.count;
	batch->samples.count = 0;
	for (size_t i = 0; i < count; i += PREFETCH_GROUP)
		TRY(sum_group(sums, batch->samples.items + i, MIN_OF(count - i, PREFETCH_GROUP)));
	return NULL;
}

struct symfold_error *sample_sums_flush(struct sample_sums *sums)
{
	if (!sums->held_count)
		return NULL;
	sums->held_count = 0;
	TRY(relay_wait(sums->relay));
	TRY(sum_batch(sums, sums->filling));
	size_t count = sums->sums.count;
	sums->sums.count = 0;
	table_deinit(&sums->table);
	struct event event = {.kind = EVENT_SAMPLE, .time_ns = sums->time_ns, .cpu = NO_ID};
	for (size_t i = 0; i < count; i++) {
		const struct sample_sum *sum = &sums->sums.items[i];
		if (i + FRAGMENTS_AHEAD < count) {
			fragments_prefetch(&sums->stacks->fragments,
					   sum[FRAGMENTS_AHEAD].stack.user);
			fragments_prefetch_addresses(&sums->stacks->fragments,
						     sum[ADDRESSES_AHEAD].stack.user);
		}
		event.type = sum->type;
		event.pid = sum->pid;
		event.tid = sum->tid;
		event.sample = (struct sample_event){.weight = sum->weight, .count = sum->count};
		TRY(etl_stacks_join(sums->stacks, sum->stack, &event.stack));
		TRY(event_emit(sums->next, &event));
	}
	return NULL;
}

struct symfold_error *sample_sums_add(struct sample_sums *sums, const struct event *event,
				      struct stack_ids stack)
{
	if (!sums->held_count++)
		sums->time_ns = event->time_ns;
	TRY(vector_push(&sums->batches[sums->filling].samples,
			(struct sample_sum){stack, event->pid, event->tid, event->type, 1,
					    event->sample.weight}));
	if (sums->held_count % BATCH_SAMPLES)
		return NULL;
	TRY(relay_pass(sums->relay, &sums->filling));
	if (sums->held_count % SAMPLES_PER_COUNTING)
		return NULL;
	TRY(relay_wait(sums->relay));
	return sums->sums.count < MOST_SUMS ? NULL : sample_sums_flush(sums);
}

static struct symfold_error *pass_on(struct event_sink *sink, const struct event *event)
{
	struct sample_sums *sums = SINK_OWNER(sink, struct sample_sums, sink);
	if (event->kind != EVENT_SAMPLE && event->kind != EVENT_RECORD)
		TRY(sample_sums_flush(sums));
	TRY(event_emit(sums->next, event));
	sink->kinds = sums->next->kinds;
	return NULL;
}

struct symfold_error *sample_sums_init(struct sample_sums *sums, unsigned jobs)
{
	sums->sink = *sums->next;
	sums->sink.consume = pass_on;
	return relay_create(jobs, RELAY_SLOTS, sum_batch, sums, &sums->relay);
}

void sample_sums_deinit(struct sample_sums *sums)
{
	relay_destroy(sums->relay);
	for (size_t i = 0; i < RELAY_SLOTS; i++)
		vector_deinit(&sums->batches[i].samples);
	vector_deinit(&sums->sums);
	table_deinit(&sums->table);
}
