#include "profile/collector.h"

#include "base/workers.h"
#include "profile/event_name.h"

static struct symfold_error *make_marker(struct collector *collector, struct bytes name,
					 uint32_t *frame_plus_one)
{
	uint32_t frame;
	if (*frame_plus_one)
		return NULL;
	TRY(trace_add_marker(collector->trace, name, &frame));
	*frame_plus_one = frame + 1;
	return NULL;
}

static struct symfold_error *mark_as_truncated(struct collector *collector,
					       struct whole_stack *whole)
{
	TRY(make_marker(collector, BYTES_LITERAL(TRUNCATED_FRAME_NAME),
			&collector->truncated_frame_plus_one));
	whole->top_plus_one = collector->truncated_frame_plus_one;
	return NULL;
}

// Points `whole` at `unwound`, with a mark on top if it ends early.
static struct symfold_error *take_unwound(struct collector *collector, struct whole_stack *whole,
					  const struct unwound *unwound)
{
	whole->body = &unwound->stack;
	return unwound->truncation ? mark_as_truncated(collector, whole) : NULL;
}

static inline struct symfold_error *take_recorders_outcome(struct collector *collector,
							   uint32_t type, struct whole_stack *whole)
{
	return unwinding_tally_add_recorded(&collector->types.items[type].unwound, whole->body)
		       ? mark_as_truncated(collector, whole)
		       : NULL;
}

static struct symfold_error *unwind_here(struct collector *collector, uint32_t type,
					 struct whole_stack *whole, struct unwound *unwound)
{
	TRY(unwinding_apply(&collector->replay->unwinding, whole->space, whole->body,
			    &collector->types.items[type].unwound, unwound));
	return take_unwound(collector, whole, unwound);
}

static struct symfold_error *mark_as_stackless(struct collector *collector,
					       struct whole_stack *whole)
{
	TRY(make_marker(collector, BYTES_LITERAL(NO_STACK_FRAME_NAME),
			&collector->no_stack_frame_plus_one));
	whole->leaf_plus_one = collector->no_stack_frame_plus_one;
	return NULL;
}

// `unwound` is NULL unless the queue has done that work.
static inline struct symfold_error *sum_sample(void *context, const struct summand *summand,
					       struct whole_stack *whole,
					       const struct unwound *unwound)
{
	struct collector *collector = context;
	struct collected_type *type = &collector->types.items[summand->type];
	struct unwound unwound_here;
	if (unwound) {
		unwinding_tally_add(&type->unwound, whole->body->context, unwound);
		TRY(take_unwound(collector, whole, unwound));
	} else if (whole->body->context) {
		TRY(unwind_here(collector, summand->type, whole, &unwound_here));
	} else if (whole->body->truncation_plus_one) {
		TRY(take_recorders_outcome(collector, summand->type, whole));
	}
	if (UNLIKELY(!whole->body->depth) && !whole->top_plus_one && !whole->leaf_plus_one &&
	    !collector->trace->stacks_only) {
		TRY(mark_as_stackless(collector, whole));
		type->stackless_samples++;
	}
	bool is_lent = event_sink_was_lent(&collector->replay->sink, whole->body->addresses);
	return sums_add(collector->sums, summand, whole, is_lent);
}

static struct symfold_error *settle(struct event_sink *sink)
{
	struct collector *collector = SINK_OWNER(sink, struct collector, sink);
	struct symfold_error *err =
		collector->is_queueing ? unwind_queue_drain(collector->queue) : NULL;
	collector->is_queueing = false;
	SCOPED(error_destroy) struct symfold_error *later = sums_settle(collector->sums);
	return err ?: TAKE(later);
}

static struct symfold_error *create_queue(struct collector *collector)
{
	// Summing is about a tenth of the work, so it is worth a core only among several.
	enum { LEAST_JOBS_TO_SPARE_ONE = 4 };
	unsigned jobs = workers_count(collector->options.jobs);
	if (jobs >= LEAST_JOBS_TO_SPARE_ONE)
		jobs--;
	else
		TRY(sums_stay_on_thread(collector->sums));
	return unwind_queue_create(&collector->replay->unwinding, jobs, sum_sample, collector,
				   &collector->queue);
}

// If few samples are kept, those that wait would come from all over a mapped file, and to finish
// them would map much of it at once. The records in between are taken to be of this one's size.
static inline struct symfold_error *limit_lag(struct collector *collector,
					      const struct event_stack *stack)
{
	enum { MOST_SKIPPED_BYTES = 16 << 20, RECORD_BYTES = 64 };
	uint64_t passed = collector->trace->events_total - collector->last_kept_record;
	collector->last_kept_record = collector->trace->events_total;
	if (passed <= 1 || !collector->replay->sink.lent.size)
		return NULL;
	size_t stack_bytes = stack->context ? stack->context->stack.size : 8 * (size_t)stack->depth;
	collector->skipped_bytes += (passed - 1) * (RECORD_BYTES + stack_bytes);
	if (collector->skipped_bytes < MOST_SKIPPED_BYTES)
		return NULL;
	collector->skipped_bytes = 0;
	return settle(&collector->sink);
}

// To copy a saved stack costs about as much as to unwind it, so only one that is lent starts a
// queue.
static struct symfold_error *queue_or_sum(struct collector *collector,
					  const struct summand *summand, struct whole_stack *whole)
{
	TRY(limit_lag(collector, whole->body));
	const struct saved_context *saved = whole->body->context;
	bool is_lent = saved && event_sink_was_lent(&collector->replay->sink, saved->stack.data);
	if (!is_lent && !collector->is_queueing)
		return sum_sample(collector, summand, whole, NULL);
	if (!collector->queue)
		TRY(create_queue(collector));
	collector->is_queueing = true;
	return unwind_queue_add(collector->queue, summand, whole, is_lent);
}

// Also brings the code of the thread's process up to the event's time.
static inline struct symfold_error *whole_stack_of(struct collector *collector, uint32_t thread,
						   const struct event *event,
						   struct whole_stack *out)
{
	struct replay *replay = collector->replay;
	uint32_t process = replay->processes.threads.items[thread].process;
	*out = (struct whole_stack){.body = &event->stack, .space = space_of_process(process)};
	return UNLIKELY(replay_lags(replay, process, event->time_ns))
		       ? replay_catch_up(replay, process, event->time_ns)
		       : NULL;
}

static inline struct summand summand_of(const struct collector *collector,
					const struct event *event,
					const struct sample_event *sample,
					const struct counted_sample *counted)
{
	bool is_logged = collector->options.keep_samples && !collector->trace->lacks_times;
	return (struct summand){
		.type = event->type,
		.origin = counted->origin,
		.cpu = event->cpu,
		.time_ns = event->time_ns,
		// A view weighs logged samples by its own range, so it needs them whole.
		.weight = is_logged ? sample->weight : counted->weight,
		.count = is_logged ? sample->count ?: 1 : counted->count,
		.weight_thousandths = sample->weight_thousandths,
		.is_logged = is_logged,
	};
}

static struct symfold_error *add_to_row(struct collector *collector, const struct event *event,
					const struct sample_event *sample,
					const struct counted_sample *counted)
{
	struct whole_stack whole;
	TRY(whole_stack_of(collector, counted->thread, event, &whole));
	whole.leaf_plus_one = sample->leaf_plus_one;
	struct summand summand = summand_of(collector, event, sample, counted);
	return queue_or_sum(collector, &summand, &whole);
}

static struct symfold_error *add_sample(struct collector *collector, const struct event *event,
					const struct sample_event *sample)
{
	const struct collector_options *options = &collector->options;
	struct collected_type *type = &collector->types.items[event->type];
	if (replay_hides(collector->replay, sample))
		return NULL;
	type->samples++;
	collector->default_type = MIN_OF(collector->default_type, event->type);
	bool is_chosen = options->events ? type->is_named : event->type == collector->default_type;
	if (!is_chosen && !options->sums_every_event)
		return NULL;
	if (UNLIKELY(sample->is_total) && is_chosen)
		collector->trace->lacks_times = true;
	struct counted_sample counted;
	TRY(replay_count(collector->replay, event, sample, &counted));
	return counted.is_kept ? add_to_row(collector, event, sample, &counted) : NULL;
}

static void check_type(struct collector *collector, uint32_t id)
{
	const struct event_type *type = &collector->trace->types.items[id];
	struct bytes wanted = bytes_of_string(collector->options.events);
	struct collected_type *seen = &collector->types.items[id];
	seen->checked = true;
	seen->is_named = event_name_is_listed(type->name, wanted);
	// The one event that was asked for is sampled, so records would only cost time.
	if (type->sampled && wanted.size && event_name_matches(type->name, wanted) &&
	    !collector->options.counts_every_stack) {
		collector->sink.kinds &= ~EVENT_BIT(EVENT_RECORD);
		replay_review_listeners(collector->replay);
	}
}

static inline struct symfold_error *meet_type(struct collector *collector, uint32_t id)
{
	if (UNLIKELY(id >= collector->types.count))
		TRY(vector_resize(&collector->types, collector->trace->types.count));
	if (UNLIKELY(!collector->types.items[id].checked))
		check_type(collector, id);
	return NULL;
}

static struct symfold_error *consume(struct event_sink *sink, const struct event *event)
{
	struct collector *collector = SINK_OWNER(sink, struct collector, sink);
	TRY(meet_type(collector, event->type));
	const struct collected_type *seen = &collector->types.items[event->type];
	if (event->kind == EVENT_SAMPLE)
		return add_sample(collector, event, &event->sample);
	bool has_wanted_stack = collector->options.counts_every_stack && event->stack.depth;
	if ((seen->is_named || has_wanted_stack) &&
	    !collector->trace->types.items[event->type].sampled)
		return add_sample(collector, event, &(struct sample_event){.weight = 1});
	return NULL;
}

static bool ignores_stacks_of(const struct event_sink *sink, uint32_t type)
{
	const struct collector *collector = SINK_OWNER(sink, const struct collector, sink);
	if (collector->options.sums_every_event || collector->options.counts_every_stack)
		return false;
	if (!collector->options.events)
		return type > collector->default_type;
	return type < collector->types.count && collector->types.items[type].checked &&
	       !collector->types.items[type].is_named;
}

bool collector_may_keep(const struct collector *collector, uint32_t thread)
{
	const struct process_table *table = &collector->replay->processes;
	if (!selection_limits_threads(collector->replay->options.selection))
		return true;
	struct selection selection = *collector->replay->options.selection;
	selection.labels.count = 0;
	if (!table->processes.items[table->threads.items[thread].process].is_named)
		selection.process_names.count = 0;
	return process_table_selects(table, &selection, thread);
}

struct symfold_error *collector_place_stack(struct collector *collector, uint32_t type,
					    uint32_t thread, const struct event *event,
					    uint32_t *out)
{
	*out = NO_ID;
	if (!event->stack.depth && !event->stack.context)
		return NULL;
	struct whole_stack whole;
	struct unwound unwound;
	TRY(settle(&collector->sink));
	TRY(meet_type(collector, type));
	TRY(whole_stack_of(collector, thread, event, &whole));
	if (event->stack.context)
		TRY(unwind_here(collector, type, &whole, &unwound));
	else if (event->stack.truncation_plus_one)
		TRY(take_recorders_outcome(collector, type, &whole));
	return whole.body->depth || whole.top_plus_one
		       ? sums_place_stack(collector->sums, &whole, out)
		       : NULL;
}

// Settles, and replaces NO_ID with a placed stack that says so.
static struct symfold_error *prepare_placed(struct collector *collector, uint32_t *stack)
{
	TRY(settle(&collector->sink));
	if (*stack != NO_ID)
		return NULL;
	if (!collector->no_stack_plus_one) {
		struct whole_stack whole = {.body = &(struct event_stack){0},
					    .space = KERNEL_SPACE};
		TRY(locations_add_spaces(&collector->replay->locations));
		TRY(mark_as_stackless(collector, &whole));
		TRY(sums_place_stack(collector->sums, &whole, stack));
		collector->no_stack_plus_one = *stack + 1;
	}
	*stack = collector->no_stack_plus_one - 1;
	return NULL;
}

struct symfold_error *collector_join_stacks(struct collector *collector, uint32_t first,
					    uint32_t frame, uint32_t second, uint32_t *out)
{
	TRY(prepare_placed(collector, &first));
	return sums_join_stacks(collector->sums, first, frame, second, out);
}

struct symfold_error *collector_add_placed(struct collector *collector,
					   const struct placed_sample *placed)
{
	TRY(meet_type(collector, placed->type));
	collector->types.items[placed->type].samples++;
	collector->trace->lacks_times |= placed->is_total;
	struct event event = {.type = placed->type, .time_ns = placed->time_ns, .cpu = placed->cpu};
	struct sample_event sample = {.weight = placed->weight, .labels = placed->labels};
	struct counted_sample counted;
	TRY(replay_count_on_thread(collector->replay, placed->thread, &event, &sample, &counted));
	if (!counted.is_kept)
		return NULL;
	uint32_t stack = placed->stack;
	TRY(prepare_placed(collector, &stack));
	struct summand summand = summand_of(collector, &event, &sample, &counted);
	return sums_add_placed(collector->sums, &summand, stack);
}

struct symfold_error *collector_create(struct replay *replay, struct collector_options options,
				       struct collector **out)
{
	SCOPED(free) struct collector *collector = NULL;
	TRY(ALLOCATE(collector, 1));
	bool wants_records = options.events || options.counts_every_stack;
	*collector = (struct collector){
		.sink.kinds =
			EVENT_BIT(EVENT_SAMPLE) | (wants_records ? EVENT_BIT(EVENT_RECORD) : 0),
		.sink.consume = consume,
		.sink.settle = settle,
		.sink.ignores_stacks_of = ignores_stacks_of,
		.sink.takes_sums = !options.keep_samples,
		.options = options,
		.replay = replay,
		.trace = replay->trace,
		.default_type = NO_ID,
	};
	TRY(sums_create(&replay->locations, options.jobs, &collector->sums));
	replay->lagging = &collector->sink;
	*out = TAKE(collector);
	return NULL;
}

static void stop_summing(struct collector *collector)
{
	collector->replay->lagging = NULL;
	unwind_queue_destroy(TAKE(collector->queue));
	sums_destroy(TAKE(collector->sums));
}

struct symfold_error *collector_finish(struct collector *collector)
{
	TRY(settle(&collector->sink));
	TRY(sums_finish(collector->sums, &collector->summed));
	stop_summing(collector);
	return replay_finish(collector->replay);
}

void collector_destroy(struct collector *collector)
{
	if (!collector)
		return;
	stop_summing(collector);
	summed_deinit(&collector->summed);
	vector_deinit(&collector->types);
	free(collector);
}
