#include "profile/unwind_queue.h"

#include <pthread.h>

#include "base/lookahead.h"
#include "base/prefetch.h"
#include "base/relay.h"

// Enough work for the other threads while the reader sorts its next round of records.
enum { BATCH_COUNT = 32, BATCH_SAMPLES = 32, BATCH_STACK_BYTES = 512 << 10 };
enum { LIKELY_CALLER_BYTES = 256 };

// Its pointers are stale until mend() has run, since the batch's vectors move as they grow.
struct queued_sample {
	struct summand summand;
	struct whole_stack whole;
	struct event_stack stack;
	struct unwind_space space;
	size_t first_word, first_byte;
	bool is_lent;
	struct saved_context context;
};

struct outcome {
	bool is_unwound;
	size_t first_caller;
	struct unwound unwound;
};

struct batch {
	VECTOR(struct queued_sample) samples;
	u64_vector addresses;
	u32_vector named_frames;
	VECTOR(uint8_t) copied_stacks;
	size_t stack_bytes;
	// For whichever thread unwinds it.
	struct outcome outcomes[BATCH_SAMPLES];
	u64_vector callers;
	char padding[RELAY_PADDING_BYTES];
};

struct unwind_queue {
	struct unwinding *unwinding;
	unwind_queue_taker *take;
	void *context;
	struct lookahead *lookahead;
	struct batch batches[BATCH_COUNT];

	pthread_mutex_t lock;
	VECTOR(struct unwinder *) idle_followers;
};

static void mend(struct batch *batch)
{
	VECTOR_FOR_EACH(sample, &batch->samples) {
		struct event_stack *stack = &sample->stack;
		sample->whole.body = stack;
		if (stack->depth && stack->named_frames)
			stack->named_frames = batch->named_frames.items + sample->first_word;
		else if (stack->depth)
			stack->addresses = batch->addresses.items + sample->first_word;
		if (!stack->context)
			continue;
		stack->context = &sample->context;
		if (!sample->is_lent && sample->context.stack.size)
			sample->context.stack.data =
				batch->copied_stacks.items + sample->first_byte;
	}
}

// A saved stack comes from main memory, and each step of its walk would wait for that.
static void prefetch_stack(const struct queued_sample *sample)
{
	enum { LIKELY_BYTES = 2048 };
	struct bytes stack = sample->context.stack;
	if (sample->stack.context)
		prefetch_to_read(stack.data, 0, MIN_OF(stack.size, LIKELY_BYTES));
}

static struct symfold_error *unwind_samples(struct unwinder *follower, struct batch *batch)
{
	for (size_t i = 0; i < batch->samples.count; i++) {
		const struct queued_sample *sample = &batch->samples.items[i];
		struct outcome *outcome = &batch->outcomes[i];
		prefetch_to_read(sample, 2 * sizeof(*sample), sizeof(*sample));
		prefetch_to_write(outcome, 2 * sizeof(*outcome), sizeof(*outcome));
		prefetch_to_write(batch->callers.items,
				  batch->callers.count * sizeof(uint64_t) + LIKELY_CALLER_BYTES,
				  LIKELY_CALLER_BYTES);
		outcome->is_unwound = false;
		if (i + 1 < batch->samples.count)
			prefetch_stack(sample + 1);
		if (!sample->stack.context)
			continue;
		SCOPED(error_destroy)
		struct symfold_error *refusal =
			unwinder_unwind(follower, sample->space, &sample->stack, &outcome->unwound);
		if (refusal)
			continue;
		outcome->is_unwound = true;
		outcome->first_caller = batch->callers.count;
		TRY(vector_append(&batch->callers, outcome->unwound.stack.addresses,
				  outcome->unwound.stack.depth));
	}
	return NULL;
}

// The follower that was used last has the most in the processor's cache.
static struct symfold_error *borrow_follower(struct unwind_queue *queue, struct unwinder **out)
{
	pthread_mutex_lock(&queue->lock);
	if (queue->idle_followers.count)
		*out = queue->idle_followers.items[--queue->idle_followers.count];
	pthread_mutex_unlock(&queue->lock);
	return *out ? NULL : unwinder_create_follower(queue->unwinding->unwinder, out);
}

static struct symfold_error *unwind_batch(void *context, size_t slot)
{
	struct unwind_queue *queue = context;
	SCOPED(unwinder_destroy) struct unwinder *follower = NULL;
	TRY(borrow_follower(queue, &follower));
	TRY(unwind_samples(follower, &queue->batches[slot]));
	pthread_mutex_lock(&queue->lock);
	struct symfold_error *err = vector_push(&queue->idle_followers, follower);
	pthread_mutex_unlock(&queue->lock);
	if (!err)
		follower = NULL;
	return err;
}

struct symfold_error *unwind_queue_create(struct unwinding *unwinding, unsigned jobs,
					  unwind_queue_taker *take, void *context,
					  struct unwind_queue **out)
{
	SCOPED(unwind_queue_destroy) struct unwind_queue *queue = NULL;
	TRY(ALLOCATE(queue, 1));
	queue->unwinding = unwinding;
	queue->take = take;
	queue->context = context;
	queue->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	TRY(unwinding_start(unwinding));
	TRY(lookahead_create(jobs, BATCH_COUNT, unwind_batch, queue, &queue->lookahead));
	*out = TAKE(queue);
	return NULL;
}

void unwind_queue_destroy(struct unwind_queue *queue)
{
	if (!queue)
		return;
	lookahead_destroy(queue->lookahead);
	for (struct batch *batch = queue->batches; batch < queue->batches + BATCH_COUNT; batch++) {
		vector_deinit(&batch->samples);
		vector_deinit(&batch->addresses);
		vector_deinit(&batch->named_frames);
		vector_deinit(&batch->copied_stacks);
		vector_deinit(&batch->callers);
	}
	VECTOR_FOR_EACH(follower, &queue->idle_followers)
		unwinder_destroy(*follower);
	vector_deinit(&queue->idle_followers);
	free(queue);
}

static struct symfold_error *give_back(struct unwind_queue *queue, struct batch *batch)
{
	prefetch_to_read(batch->outcomes, 0, batch->samples.count * sizeof(*batch->outcomes));
	prefetch_to_read(batch->callers.items, 0, batch->callers.count * sizeof(uint64_t));
	for (size_t i = 0; i < batch->samples.count; i++) {
		struct queued_sample *sample = &batch->samples.items[i];
		struct outcome outcome = batch->outcomes[i];
		if (outcome.is_unwound && outcome.unwound.stack.depth)
			outcome.unwound.stack.addresses =
				batch->callers.items + outcome.first_caller;
		struct whole_stack whole = sample->whole;
		TRY(queue->take(queue->context, &sample->summand, &whole,
				outcome.is_unwound ? &outcome.unwound : NULL));
	}
	return NULL;
}

// Frees the oldest batch. Its samples are given back unless there is an `earlier` error.
static struct symfold_error *take_batch(struct unwind_queue *queue, struct symfold_error *earlier)
{
	uint32_t slot;
	struct symfold_error *err = lookahead_take(queue->lookahead, &slot);
	struct batch *batch = &queue->batches[slot];
	if (earlier)
		error_destroy(TAKE(err));
	err = earlier ?: err ?: give_back(queue, batch);
	batch->samples.count = batch->addresses.count = batch->named_frames.count = 0;
	batch->copied_stacks.count = batch->callers.count = batch->stack_bytes = 0;
	return err;
}

// One batch is always free, to be filled.
static struct batch *filling(struct unwind_queue *queue)
{
	return &queue->batches[lookahead_free_slot(queue->lookahead)];
}

static void submit(struct unwind_queue *queue)
{
	mend(filling(queue));
	lookahead_submit(queue->lookahead);
}

static struct symfold_error *copy_context(struct batch *batch, const struct saved_context *context,
					  struct queued_sample *sample)
{
	sample->context = *context;
	sample->first_byte = batch->copied_stacks.count;
	batch->stack_bytes += context->stack.size;
	return vector_append(&batch->copied_stacks, context->stack.data,
			     sample->is_lent ? 0 : context->stack.size);
}

struct symfold_error *unwind_queue_add(struct unwind_queue *queue, const struct summand *summand,
				       const struct whole_stack *stack, bool is_lent)
{
	struct batch *batch = filling(queue);
	const struct event_stack *body = stack->body;
	TRY(vector_reserve(&batch->samples, 1));
	struct queued_sample *sample = &batch->samples.items[batch->samples.count];
	prefetch_to_write(sample, 2 * sizeof(*sample), sizeof(*sample));
	sample->summand = *summand;
	sample->whole = *stack;
	sample->stack = *body;
	sample->space = unwinding_space(queue->unwinding, stack->space);
	sample->is_lent = is_lent;
	sample->first_word =
		body->named_frames ? batch->named_frames.count : batch->addresses.count;
	TRY(body->named_frames
		    ? vector_append(&batch->named_frames, body->named_frames, body->depth)
		    : vector_append(&batch->addresses, body->addresses, body->depth));
	if (body->context)
		TRY(copy_context(batch, body->context, sample));
	if (++batch->samples.count < BATCH_SAMPLES && batch->stack_bytes < BATCH_STACK_BYTES)
		return NULL;
	submit(queue);
	return lookahead_pending(queue->lookahead) < BATCH_COUNT ? NULL : take_batch(queue, NULL);
}

struct symfold_error *unwind_queue_drain(struct unwind_queue *queue)
{
	if (filling(queue)->samples.count)
		submit(queue);
	struct symfold_error *err = NULL;
	while (lookahead_pending(queue->lookahead))
		err = take_batch(queue, err);
	return err;
}
