#include "symbolize/bulk_lookup.h"

#include "base/workers.h"

enum { STRETCH_ADDRESSES = 2048 };

struct bulk_question {
	const struct pooled_module *module;
	uint64_t address;
};

// Where an address's frames are.
struct bulk_answer {
	uint32_t share, count;
	size_t first;
};

// What one thread has looked up.
struct bulk_share {
	struct shown_names names;
	source_frames frames;
};

void bulk_lookup_deinit(struct bulk_lookup *bulk)
{
	VECTOR_FOR_EACH(share, &bulk->shares) {
		shown_names_deinit(&share->names);
		vector_deinit(&share->frames);
	}
	vector_deinit(&bulk->shares);
	vector_deinit(&bulk->questions);
	vector_deinit(&bulk->order);
	vector_deinit(&bulk->answers);
	vector_deinit(&bulk->rank_of_question);
}

struct symfold_error *bulk_lookup_add(struct bulk_lookup *bulk, const struct pooled_module *module,
				      uint64_t address)
{
	TRY(vector_push(&bulk->order,
			(struct keyed_id){.key = address, .id = bulk->questions.count}));
	return vector_push(&bulk->questions,
			   (struct bulk_question){.module = module, .address = address});
}

static struct symfold_error *look_up_stretch(struct bulk_lookup *bulk, size_t first, size_t number,
					     struct bulk_share *share)
{
	SCOPED_VALUE(vector_deinit) source_frames frames = {0};
	for (size_t rank = first; rank < MIN_OF(first + STRETCH_ADDRESSES, bulk->order.count);
	     rank++) {
		const struct bulk_question *question =
			&bulk->questions.items[bulk->order.items[rank].id];
		if (!question->module)
			continue;
		TRY(pooled_module_look_up(question->module, &share->names, question->address,
					  bulk->no_inlines, &frames));
		bulk->answers.items[rank] = (struct bulk_answer){
			.share = number, .count = frames.count, .first = share->frames.count};
		TRY(vector_append(&share->frames, frames.items, frames.count));
	}
	return NULL;
}

static struct symfold_error *run_share(void *context, size_t number)
{
	struct bulk_lookup *bulk = context;
	// On this thread's stack, since neighbours in the array would share a cache line.
	struct bulk_share share = {.names.style = bulk->pool->names.style};
	struct symfold_error *err = NULL;
	for (size_t first; !err && (first = atomic_fetch_add(&bulk->next_rank, STRETCH_ADDRESSES)) <
					   bulk->order.count;)
		err = look_up_stretch(bulk, first, number, &share);
	bulk->shares.items[number] = share;
	return err;
}

struct symfold_error *bulk_lookup_run(struct bulk_lookup *bulk)
{
	size_t count = bulk->order.count;
	SCOPED_VALUE(vector_deinit) VECTOR(struct keyed_id) scratch = {0};
	TRY(vector_reserve(&scratch, count));
	key_sort(bulk->order.items, count, scratch.items);
	TRY(vector_resize(&bulk->answers, count) ?: vector_resize(&bulk->rank_of_question, count));
	for (size_t rank = 0; rank < count; rank++)
		bulk->rank_of_question.items[bulk->order.items[rank].id] = rank;

	unsigned jobs = workers_count(bulk->pool->options->jobs);
	TRY(vector_resize(&bulk->shares, MIN_OF(jobs, 1 + count / BULK_LOOKUP_FEWEST)));
	return workers_run(jobs, bulk->shares.count, run_share, bulk);
}

static const struct bulk_answer *answer_to(const struct bulk_lookup *bulk, size_t position)
{
	return &bulk->answers.items[bulk->rank_of_question.items[position]];
}

static const struct source_frame *frames_of(const struct bulk_lookup *bulk,
					    const struct bulk_answer *answer)
{
	return answer->count ? bulk->shares.items[answer->share].frames.items + answer->first
			     : NULL;
}

// The questions come in another order than their frames lie in, so each step would wait on memory.
static void prefetch_after(const struct bulk_lookup *bulk, size_t position)
{
	enum { STEP = 2 };
	if (position + 3 * (size_t)STEP >= bulk->questions.count)
		return;
	__builtin_prefetch(answer_to(bulk, position + 3 * (size_t)STEP));
	const struct bulk_answer *later = answer_to(bulk, position + 2 * (size_t)STEP);
	for (size_t i = 0; i < later->count; i++)
		__builtin_prefetch(&frames_of(bulk, later)[i]);
	const struct bulk_answer *soon = answer_to(bulk, position + STEP);
	for (size_t i = 0; i < soon->count; i++)
		__builtin_prefetch(frames_of(bulk, soon)[i].function.data);
}

struct symfold_error *bulk_lookup_frames(const struct bulk_lookup *bulk, size_t position,
					 source_frames *frames)
{
	prefetch_after(bulk, position);
	const struct bulk_answer *answer = answer_to(bulk, position);
	frames->count = 0;
	return answer->count ? vector_append(frames, frames_of(bulk, answer), answer->count) : NULL;
}
