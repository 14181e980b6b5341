#include "analysis/code_shares.h"

// More samples than any one compilation lasts.
enum { MOST_UNDECIDED = 1 << 16 };

static void forget_trace(struct code_shares *shares)
{
	VECTOR_FOR_EACH(thread, &shares->threads) {
		vector_deinit(&thread->undecided);
		vector_deinit(&thread->compiled);
	}
	vector_deinit(&shares->threads);
	map_deinit(&shares->amount_of_key);
	vector_deinit(&shares->amounts);
}

void code_shares_deinit(struct code_shares *shares)
{
	forget_trace(shares);
	vector_deinit(&shares->shares);
	string_pool_deinit(&shares->strings);
}

void code_shares_begin_trace(struct code_shares *shares, const struct analysis *analysis)
{
	forget_trace(shares);
	*shares = (struct code_shares){
		.shares = shares->shares, .strings = shares->strings, .replay = analysis->replay};
}

static void add_amount(struct code_amount *to, struct code_amount added)
{
	to->samples += added.samples;
	to->weight = saturating_add(to->weight, added.weight);
}

static struct symfold_error *count(struct code_shares *shares, const struct share_sample *sample)
{
	uint64_t *index_plus_one;
	TRY(map_slot(&shares->amount_of_key, map_key(sample->type, sample->spot), &index_plus_one));
	if (!*index_plus_one) {
		TRY(vector_resize(&shares->amounts, shares->amounts.count + 1));
		*index_plus_one = shares->amounts.count;
	}
	add_amount(&shares->amounts.items[*index_plus_one - 1], sample->amount);
	return NULL;
}

static struct symfold_error *count_undecided(struct code_shares *shares,
					     struct sampled_thread *thread)
{
	VECTOR_FOR_EACH(sample, &thread->undecided)
		TRY(count(shares, sample));
	thread->undecided.count = 0;
	return NULL;
}

static struct symfold_error *find_thread(struct code_shares *shares, uint32_t index,
					 struct sampled_thread **out)
{
	if (UNLIKELY(index >= shares->threads.count))
		TRY(vector_resize(&shares->threads, (size_t)index + 1));
	*out = &shares->threads.items[index];
	return NULL;
}

static struct symfold_error *find_spot(struct code_shares *shares, const struct event *event,
				       uint32_t thread, uint32_t *out)
{
	const struct event_stack *stack = &event->stack;
	*out = event->sample.unmanaged || stack->kernel_depth ? PLACE_NATIVE : PLACE_UNKNOWN;
	if (*out == PLACE_NATIVE || !stack->depth || !stack->addresses)
		return NULL;
	struct locations *locations = &shares->replay->locations;
	uint32_t space = space_of_process(locations->processes->threads.items[thread].process);
	TRY(locations_add_spaces(locations));
	TRY(locations_of_stack(locations, space, stack->addresses, 1, false, out));
	*out += PLACE_COUNT;
	return NULL;
}

struct symfold_error *code_shares_add_sample(struct code_shares *shares, const struct event *event,
					     const struct counted_sample *counted, bool compiling)
{
	uint32_t index = counted->thread;
	struct share_sample sample = {
		event->time_ns, {counted->count, counted->weight}, event->type};
	struct sampled_thread *thread;
	TRY(find_thread(shares, index, &thread));
	TRY(find_spot(shares, event, index, &sample.spot));
	VECTOR_FOR_EACH(span, &thread->compiled) {
		if (sample.time_ns >= span->start_ns && sample.time_ns < span->end_ns)
			sample.spot = PLACE_COMPILING;
	}
	thread->compiled.count = 0;
	if (!compiling || thread->undecided.count == MOST_UNDECIDED)
		TRY(count_undecided(shares, thread));
	return compiling && sample.spot != PLACE_COMPILING ? vector_push(&thread->undecided, sample)
							   : count(shares, &sample);
}

struct symfold_error *code_shares_add_compilation(struct code_shares *shares, uint32_t index,
						  struct time_range span)
{
	struct sampled_thread *thread;
	TRY(find_thread(shares, index, &thread));
	while (thread->undecided.count &&
	       vector_last(&thread->undecided)->time_ns >= span.start_ns) {
		struct share_sample *sample = &thread->undecided.items[--thread->undecided.count];
		sample->spot = PLACE_COMPILING;
		TRY(count(shares, sample));
	}
	return vector_push(&thread->compiled, span);
}

static enum code_place place_of_spot(const struct locations *locations, uint32_t spot)
{
	if (spot < PLACE_COUNT)
		return spot;
	const struct location *location = &locations->list.items[spot - PLACE_COUNT];
	const struct region *code = locations_region(locations, location, LAYER_METHOD);
	if (!code || code->module == NO_ID)
		code = locations_region(locations, location, LAYER_IMAGE);
	switch (code ? locations->processes->trace->modules.items[code->module].kind
		     : MODULE_UNKNOWN) {
	case MODULE_JIT:
		return PLACE_JIT;
	case MODULE_PREJIT:
		return PLACE_PREJIT;
	case MODULE_UNKNOWN:
		return PLACE_UNKNOWN;
	default:
		return PLACE_NATIVE;
	}
}

static struct symfold_error *find_share(struct code_shares *shares, const struct event_type *type,
					struct code_share **out)
{
	struct code_share added = {.quantity = type->quantity};
	TRY(string_pool_keep(&shares->strings, type->name, &added.event));
	VECTOR_FOR_EACH(share, &shares->shares) {
		*out = share;
		if (share->event == added.event)
			return NULL;
	}
	TRY(string_pool_keep(&shares->strings, type->unit, &added.unit));
	TRY(vector_push(&shares->shares, added));
	*out = vector_last(&shares->shares);
	return NULL;
}

struct symfold_error *code_shares_end_trace(struct code_shares *shares)
{
	const struct trace *trace = shares->replay->trace;
	VECTOR_FOR_EACH(thread, &shares->threads)
		TRY(count_undecided(shares, thread));
	TRY(replay_finish(shares->replay));

	uint32_t default_type = NO_ID;
	VECTOR_FOR_EACH(entry, &shares->amount_of_key.entries)
		default_type = MIN_OF(default_type, (uint32_t)(entry->key >> 32));
	struct code_share *share;
	if (default_type != NO_ID)
		TRY(find_share(shares, &trace->types.items[default_type], &share));
	VECTOR_FOR_EACH(entry, &shares->amount_of_key.entries) {
		const struct event_type *type = &trace->types.items[entry->key >> 32];
		if (entry->key >> 32 != default_type && !type->counts_instructions)
			continue;
		TRY(find_share(shares, type, &share));
		struct code_amount amount = shares->amounts.items[entry->value - 1];
		add_amount(&share->places[place_of_spot(&shares->replay->locations,
							(uint32_t)entry->key)],
			   amount);
		add_amount(&share->total, amount);
	}
	return NULL;
}
