#include "profile/sums.h"

#include "base/limits.h"
#include "base/prefetch.h"
#include "base/relay.h"

// Each thread pauses for milliseconds, one to sort a round of records and the other to grow a
// table. There are enough batches for the other thread to go on meanwhile.
enum { BATCH_COUNT = 64, BATCH_SAMPLES = 512, BATCH_WORDS = 12 << 10 };
// About as many loads as a core can have under way.
enum { PREFETCH_GROUP = 16 };
// How far ahead the reader claims a batch's memory from the other core.
enum { SAMPLES_AHEAD = 6, BYTES_AHEAD = 1024 };

struct waiting_sample {
	struct summand summand;
	// A stack is known by a hash of its raw bytes, so one that repeats costs no
	// look-up of its addresses. The table compares 32 bits of `low`, and the stack keeps
	// `high`. Those 96 bits stand in for the bytes.
	struct hash128 stack_hash;
	uint32_t row_hash;
	// The rest is set unless the origin's sample before had the same stack.
	const uint64_t *lent_addresses; // or NULL if they are in the batch
	uint32_t first_word, depth, kernel_depth;
	uint32_t space, top_plus_one, leaf_plus_one;
	bool is_named, kernel_returns, user_returns;
	uint8_t managed_returns;
};

struct batch {
	VECTOR(struct waiting_sample) samples;
	u64_vector addresses;
	u32_vector named_frames;
	char padding[RELAY_PADDING_BYTES];
};

// What an origin last gave: a waiting thread repeats its stack.
struct last_stack {
	uint64_t key, code_version;
	struct hash128 hash;
	uint64_t sample_number; // of those that were ever put in a batch, from 1
};

// Each part has cache lines of its own, which it shares with no other allocation either.
struct sums {
	char padding_before[RELAY_PADDING_BYTES];
	struct locations *locations;
	struct relay *relay;
	char padding[RELAY_PADDING_BYTES];

	// For the reader's thread.
	VECTOR(struct last_stack) last_of_origin;
	size_t filling;
	uint64_t sample_count;
	struct batch batches[BATCH_COUNT];

	// For whichever thread adds a batch.
	struct summed summed;
	u64_vector stack_hashes;
	struct table stack_index, row_index;
	char padding_after[RELAY_PADDING_BYTES];
};

static struct symfold_error *locate_named_frame(struct sums *sums, uint32_t frame_plus_one)
{
	u32_vector *frames = &sums->summed.stacks.frames;
	return frame_plus_one ? locations_of_named_frame(sums->locations, frame_plus_one - 1,
							 &frames->items[frames->count++])
			      : NULL;
}

static struct symfold_error *locate_addresses(struct sums *sums, uint32_t space,
					      const uint64_t *addresses, size_t count, bool returns)
{
	u32_vector *frames = &sums->summed.stacks.frames;
	TRY(locations_of_stack(sums->locations, space, addresses, count, returns,
			       frames->items + frames->count));
	frames->count += count;
	return NULL;
}

static const uint64_t *addresses_of(const struct batch *batch, const struct waiting_sample *sample)
{
	return sample->lent_addresses ?: batch->addresses.items + sample->first_word;
}

static struct symfold_error *add_stack(struct sums *sums, const struct batch *batch,
				       const struct waiting_sample *sample, uint32_t *out)
{
	TRY(vector_reserve(&sums->summed.stacks.frames, sample->depth + 2));
	TRY(locate_named_frame(sums, sample->top_plus_one));
	if (sample->is_named) {
		for (size_t i = sample->depth; i--;)
			TRY(locate_named_frame(
				sums, batch->named_frames.items[sample->first_word + i] + 1));
	} else if (sample->depth) {
		const uint64_t *addresses = addresses_of(batch, sample);
		TRY(locate_addresses(sums, sample->space, addresses + sample->kernel_depth,
				     sample->depth - sample->kernel_depth, sample->user_returns));
		TRY(locate_addresses(sums, KERNEL_SPACE, addresses, sample->kernel_depth,
				     sample->kernel_returns));
		const u32_vector *frames = &sums->summed.stacks.frames;
		if (sample->managed_returns)
			TRY(locations_turn_to_calls(sums->locations,
						    frames->items + frames->count - sample->depth,
						    sample->depth - (sample->managed_returns ==
								     MANAGED_RETURNS_ABOVE_LEAF)));
	}
	TRY(locate_named_frame(sums, sample->leaf_plus_one));
	return stack_table_close(&sums->summed.stacks, out);
}

// NO_ID if it is new.
static inline uint32_t find_stack(const struct sums *sums, struct hash128 hash)
{
	TABLE_FOR_EACH_MATCH(id, &sums->stack_index, hash.low) {
		if (sums->stack_hashes.items[id] == hash.high)
			return id;
	}
	return NO_ID;
}

static struct symfold_error *index_stack(struct sums *sums, struct hash128 hash, uint32_t id)
{
	TRY(vector_push(&sums->stack_hashes, hash.high));
	return table_insert(&sums->stack_index, hash.low, id);
}

static struct symfold_error *intern_stack(struct sums *sums, const struct batch *batch,
					  const struct waiting_sample *sample, uint32_t *out)
{
	*out = find_stack(sums, sample->stack_hash);
	if (*out != NO_ID)
		return NULL;
	TRY(add_stack(sums, batch, sample, out));
	return index_stack(sums, sample->stack_hash, *out);
}

// NO_ID if it is new.
static inline uint32_t find_row(const struct sums *sums, const struct summand *key,
				uint64_t stack_hash, uint32_t row_hash)
{
	TABLE_FOR_EACH_MATCH(id, &sums->row_index, row_hash) {
		const struct summed_row *row = &sums->summed.rows.items[id];
		if (row->stack_hash == stack_hash && row->origin == key->origin &&
		    row->type == key->type)
			return id;
	}
	return NO_ID;
}

static struct symfold_error *add_row(struct sums *sums, const struct summand *key, uint32_t stack,
				     uint32_t row_hash, uint32_t *out)
{
	struct summed_row row = {key->type, key->origin, stack, sums->stack_hashes.items[stack]};
	*out = (uint32_t)sums->summed.rows.count;
	TRY(vector_push(&sums->summed.rows, row));
	return table_insert(&sums->row_index, row_hash, *out);
}

static inline struct symfold_error *add_to_row(struct sums *sums, const struct summand *summand,
					       uint32_t id)
{
	struct summed_row *row = &sums->summed.rows.items[id];
	row->weight = saturating_add(row->weight, summand->weight);
	row->weight_thousandths += summand->weight_thousandths;
	row->count = saturating_add(row->count, summand->count);
	if (!summand->is_logged)
		return NULL;
	return vector_push(
		&sums->summed.samples,
		(struct profile_sample){summand->time_ns, summand->weight, id,
					profile_sample_pack(summand->cpu, summand->count)});
}

static struct symfold_error *add_sample(struct sums *sums, const struct batch *batch,
					const struct waiting_sample *sample)
{
	const struct summand *summand = &sample->summand;
	uint32_t row = find_row(sums, summand, sample->stack_hash.high, sample->row_hash);
	if (row == NO_ID) {
		uint32_t stack;
		TRY(intern_stack(sums, batch, sample, &stack));
		TRY(add_row(sums, summand, stack, sample->row_hash, &row));
	}
	return add_to_row(sums, summand, row);
}

// A sample with no row yet will need its stack's slot, and probably its addresses.
static void prefetch_row(const struct sums *sums, const struct batch *batch,
			 const struct waiting_sample *sample)
{
	enum { MOST_BYTES = 512 };
	if (TABLE_PREFETCH_ITEM(&sums->row_index, sample->row_hash, sums->summed.rows.items))
		return;
	table_prefetch(&sums->stack_index, sample->stack_hash.low);
	if (!sample->is_named && sample->depth)
		prefetch_to_read(
			addresses_of(batch, sample), 0,
			MIN_OF(sample->depth * sizeof(uint64_t) + CACHE_LINE_BYTES, MOST_BYTES));
}

// Each sample's slot is asked for two groups ahead of its turn, and its row one group ahead.
static struct symfold_error *add_batch(void *context, size_t slot)
{
	struct sums *sums = context;
	const struct batch *batch = &sums->batches[slot];
	const struct waiting_sample *samples = batch->samples.items;
	size_t count = batch->samples.count, lead = MIN_OF(count, PREFETCH_GROUP);
	for (size_t i = 0; i < count + 2 * lead; i++) {
		if (i + lead < count)
			prefetch_to_read(&samples[i + lead], 0, sizeof(*samples));
		if (i < count)
			table_prefetch(&sums->row_index, samples[i].row_hash);
		if (i >= lead && i - lead < count)
			prefetch_row(sums, batch, &samples[i - lead]);
		if (i >= 2 * lead)
			TRY(add_sample(sums, batch, &samples[i - 2 * lead]));
	}
	return NULL;
}

struct symfold_error *sums_create(struct locations *locations, unsigned jobs, struct sums **out)
{
	SCOPED(free) struct sums *sums = NULL;
	TRY(ALLOCATE(sums, 1));
	sums->locations = locations;
	TRY(relay_create(jobs, BATCH_COUNT, add_batch, sums, &sums->relay));
	*out = TAKE(sums);
	return NULL;
}

struct symfold_error *sums_stay_on_thread(struct sums *sums)
{
	struct relay *relay;
	TRY(sums_settle(sums));
	TRY(relay_create(1, BATCH_COUNT, add_batch, sums, &relay));
	relay_destroy(sums->relay);
	sums->relay = relay;
	return NULL;
}

void summed_deinit(struct summed *summed)
{
	stack_table_deinit(&summed->stacks);
	vector_deinit(&summed->rows);
	vector_deinit(&summed->samples);
}

void sums_destroy(struct sums *sums)
{
	if (!sums)
		return;
	relay_destroy(sums->relay);
	for (size_t i = 0; i < BATCH_COUNT; i++) {
		vector_deinit(&sums->batches[i].samples);
		vector_deinit(&sums->batches[i].addresses);
		vector_deinit(&sums->batches[i].named_frames);
	}
	vector_deinit(&sums->last_of_origin);
	summed_deinit(&sums->summed);
	vector_deinit(&sums->stack_hashes);
	table_deinit(&sums->stack_index);
	table_deinit(&sums->row_index);
	free(sums);
}

static uint64_t code_version(const struct sums *sums, const struct whole_stack *stack)
{
	const struct located_space *spaces = sums->locations->spaces.items;
	return map_key(stack->body->kernel_depth ? spaces[KERNEL_SPACE].code.version : 0,
		       spaces[stack->space].code.version);
}

static struct hash128 hash_stack(const struct whole_stack *whole, uint64_t version)
{
	const struct event_stack *stack = whole->body;
	uint64_t seed = map_key(whole->top_plus_one, whole->leaf_plus_one);
	if (stack->named_frames)
		return hash_bytes128(bytes_of(stack->named_frames, stack->depth * sizeof(uint32_t)),
				     seed);
	uint32_t shape = stack->kernel_depth << 5 | stack->managed_returns << 3 |
			 stack->kernel_returns << 2 | stack->user_returns << 1 | 1;
	seed = hash_pair(hash_pair(seed, map_key(whole->space, shape)), version);
	return hash_bytes128(bytes_of(stack->addresses, stack->depth * sizeof(uint64_t)), seed);
}

static struct symfold_error *copy_stack(struct batch *batch, const struct whole_stack *whole,
					bool is_lent, struct waiting_sample *sample)
{
	const struct event_stack *stack = whole->body;
	sample->is_named = stack->named_frames;
	sample->first_word =
		(uint32_t)(sample->is_named ? batch->named_frames.count : batch->addresses.count);
	sample->depth = stack->depth;
	sample->kernel_depth = stack->kernel_depth;
	sample->kernel_returns = stack->kernel_returns;
	sample->user_returns = stack->user_returns;
	sample->managed_returns = stack->managed_returns;
	sample->space = whole->space;
	sample->top_plus_one = whole->top_plus_one;
	sample->leaf_plus_one = whole->leaf_plus_one;
	if (sample->is_named)
		return vector_append(&batch->named_frames, stack->named_frames, stack->depth);
	sample->lent_addresses = is_lent ? stack->addresses : NULL;
	if (is_lent)
		return NULL;
	prefetch_to_write(batch->addresses.items,
			  batch->addresses.count * sizeof(uint64_t) + BYTES_AHEAD,
			  stack->depth * sizeof(uint64_t));
	return vector_append(&batch->addresses, stack->addresses, stack->depth);
}

static void empty_batch(struct batch *batch)
{
	batch->samples.count = batch->addresses.count = batch->named_frames.count = 0;
}

// Adds a sample that repeats its origin's stack to the one before, if that still waits.
static bool joins_earlier(struct sums *sums, const struct last_stack *last,
			  const struct summand *summand)
{
	struct batch *batch = &sums->batches[sums->filling];
	uint64_t age = sums->sample_count - last->sample_number;
	if (age >= batch->samples.count || summand->is_logged || summand->weight_thousandths)
		return false;
	struct summand *earlier = &batch->samples.items[batch->samples.count - 1 - age].summand;
	if (earlier->type != summand->type)
		return false;
	earlier->weight = saturating_add(earlier->weight, summand->weight);
	earlier->count = saturating_add(earlier->count, summand->count);
	return true;
}

struct symfold_error *sums_add(struct sums *sums, const struct summand *summand,
			       const struct whole_stack *stack, bool is_lent)
{
	if (UNLIKELY(summand->origin >= sums->last_of_origin.count))
		TRY(vector_resize(&sums->last_of_origin, (size_t)summand->origin + 1));
	struct last_stack *last = &sums->last_of_origin.items[summand->origin];
	uint64_t version = code_version(sums, stack);
	uint64_t key = stack->leaf_plus_one ? 0 : stack->body->key;
	bool repeats = key && key == last->key && version == last->code_version;
	if (repeats && joins_earlier(sums, last, summand))
		return NULL;

	struct batch *batch = &sums->batches[sums->filling];
	TRY(vector_reserve(&batch->samples, 1));
	struct waiting_sample *sample = &batch->samples.items[batch->samples.count];
	prefetch_to_write(sample, SAMPLES_AHEAD * sizeof(*sample), sizeof(*sample));
	if (!repeats) {
		if (stack->body->depth > LIMIT_STACK_DEPTH)
			return error_stack_too_deep();
		*last = (struct last_stack){key, version, hash_stack(stack, version)};
	}
	sample->row_hash =
		(uint32_t)hash_pair(last->hash.low, map_key(summand->type, summand->origin));
	sample->summand = *summand;
	sample->stack_hash = last->hash;
	sample->depth = 0;
	sample->is_named = false;
	// Last, since these stores miss the cache and would hold up the loads above.
	if (!repeats)
		TRY(copy_stack(batch, stack, is_lent, sample));
	last->sample_number = ++sums->sample_count;
	if (++batch->samples.count < BATCH_SAMPLES &&
	    batch->addresses.count + batch->named_frames.count / 2 < BATCH_WORDS)
		return NULL;
	struct symfold_error *err = relay_pass(sums->relay, &sums->filling);
	empty_batch(&sums->batches[sums->filling]);
	return err;
}

struct symfold_error *sums_settle(struct sums *sums)
{
	struct symfold_error *err = relay_wait(sums->relay) ?: add_batch(sums, sums->filling);
	empty_batch(&sums->batches[sums->filling]);
	return err;
}

struct symfold_error *sums_place_stack(struct sums *sums, const struct whole_stack *stack,
				       uint32_t *out)
{
	if (stack->body->depth > LIMIT_STACK_DEPTH)
		return error_stack_too_deep();
	struct batch *batch = &sums->batches[sums->filling];
	struct waiting_sample sample = {.stack_hash = hash_stack(stack, code_version(sums, stack))};
	struct symfold_error *err =
		copy_stack(batch, stack, true, &sample) ?: intern_stack(sums, batch, &sample, out);
	empty_batch(batch);
	return err;
}

static size_t placed_depth(const struct sums *sums, uint32_t id)
{
	return id == NO_ID ? 0 : stack_table_get(&sums->summed.stacks, id).depth;
}

// The frames must have room, or the source could move.
static struct symfold_error *repeat_placed(struct sums *sums, uint32_t id)
{
	struct stack stack = stack_table_get(&sums->summed.stacks, id);
	return vector_append(&sums->summed.stacks.frames, stack.frames, stack.depth);
}

struct symfold_error *sums_join_stacks(struct sums *sums, uint32_t first, uint32_t frame,
				       uint32_t second, uint32_t *out)
{
	// No stack of named frames starts with NO_ID, so none has this hash.
	const uint32_t parts[] = {NO_ID, first, frame, second};
	struct hash128 hash = hash_bytes128(bytes_of(parts, sizeof(parts)), 0);
	*out = find_stack(sums, hash);
	if (*out != NO_ID)
		return NULL;
	size_t depth = placed_depth(sums, first) + 1 + placed_depth(sums, second);
	if (depth > LIMIT_STACK_DEPTH)
		return error_stack_too_deep();
	TRY(vector_reserve(&sums->summed.stacks.frames, depth));
	TRY(repeat_placed(sums, first));
	TRY(locate_named_frame(sums, frame + 1));
	if (second != NO_ID)
		TRY(repeat_placed(sums, second));
	TRY(stack_table_close(&sums->summed.stacks, out));
	return index_stack(sums, hash, *out);
}

struct symfold_error *sums_add_placed(struct sums *sums, const struct summand *summand,
				      uint32_t stack)
{
	uint64_t stack_hash = sums->stack_hashes.items[stack];
	uint32_t row_hash =
		(uint32_t)hash_pair(stack_hash, map_key(summand->type, summand->origin));
	uint32_t row = find_row(sums, summand, stack_hash, row_hash);
	if (row == NO_ID)
		TRY(add_row(sums, summand, stack, row_hash, &row));
	return add_to_row(sums, summand, row);
}

struct symfold_error *sums_finish(struct sums *sums, struct summed *out)
{
	TRY(sums_settle(sums));
	*out = sums->summed;
	sums->summed = (struct summed){0};
	return NULL;
}
