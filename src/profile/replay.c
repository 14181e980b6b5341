#include "profile/replay.h"

static struct symfold_error *settle(struct replay *replay)
{
	return replay->lagging ? event_sink_settle(replay->lagging) : NULL;
}

static struct symfold_error *settle_for_reader(struct event_sink *sink)
{
	return settle(SINK_OWNER(sink, struct replay, sink));
}

static struct symfold_error *apply_image(struct replay *replay, struct event event)
{
	TRY(rewritten_files_follow(&replay->rewritten_files, replay->options.symbolizer,
				   replay->trace, event.time_ns, &event.image.module));
	TRY(jit_code_apply(&replay->jit, &event));
	return locations_apply(&replay->locations, &event);
}

static struct symfold_error *apply_code(struct replay *replay, const struct event *event)
{
	TRY(settle(replay));
	if (event->kind == EVENT_IMAGE && replay->options.symbolizer)
		return apply_image(replay, *event);
	if (event->kind != EVENT_METHOD || !replay->options.drops_method_names)
		return locations_apply(&replay->locations, event);
	struct event nameless = *event;
	nameless.method.name = BYTES_LITERAL("");
	return locations_apply(&replay->locations, &nameless);
}

static struct symfold_error *apply_lifetime(struct replay *replay, const struct event *event)
{
	TRY(settle(replay));
	uint32_t process;
	TRY(process_table_apply(&replay->processes, event, &process));
	if (!replay->options.code_kinds)
		return NULL;
	TRY(locations_add_spaces(&replay->locations));
	// Only a child has mappings that cost the trace no events. Other processes keep theirs,
	// since some recorders log the end of any thread as that of its process.
	if (event->action == ACTION_END &&
	    replay->processes.processes.items[process].forked_from != NO_ID &&
	    process_table_is_gone(&replay->processes, process))
		locations_retire(&replay->locations, process);
	return NULL;
}

static struct symfold_error *consume(struct event_sink *sink, const struct event *event)
{
	struct replay *replay = SINK_OWNER(sink, struct replay, sink);
	if (UNLIKELY(EVENT_BIT(event->kind) & PROCESS_TABLE_KINDS))
		TRY(apply_lifetime(replay, event));
	else if (UNLIKELY(EVENT_BIT(event->kind) & replay->options.code_kinds))
		TRY(apply_code(replay, event));
	else if (UNLIKELY(event->kind == EVENT_IL_MAP))
		TRY(il_maps_add(&replay->il_maps, &event->il_map));
	for (size_t i = 0; i < replay->listeners.count; i++)
		TRY(event_emit(replay->listeners.items[i], event));
	return NULL;
}

static bool ignores_stacks_of(const struct event_sink *sink, uint32_t type)
{
	const struct replay *replay = SINK_OWNER(sink, const struct replay, sink);
	VECTOR_FOR_EACH(listener, &replay->listeners) {
		if (event_sink_needs_stacks(*listener, type))
			return false;
	}
	return true;
}

void replay_review_listeners(struct replay *replay)
{
	struct event_sink *sink = &replay->sink;
	*sink = (struct event_sink){
		.kinds = PROCESS_TABLE_KINDS | replay->options.code_kinds |
			 (replay->options.keeps_il_maps ? EVENT_BIT(EVENT_IL_MAP) : 0),
		.consume = consume,
		.settle = settle_for_reader,
		.ignores_stacks = true,
		.ignores_stacks_of = ignores_stacks_of,
		.takes_sums = !selection_limits_time(replay->options.selection),
	};
	VECTOR_FOR_EACH(listener, &replay->listeners) {
		sink->kinds |= (*listener)->kinds;
		sink->wants_fields |= (*listener)->wants_fields;
		sink->ignores_stacks &= (*listener)->ignores_stacks;
		sink->takes_sums &= (*listener)->takes_sums;
	}
}

struct symfold_error *replay_add_listener(struct replay *replay, struct event_sink *listener)
{
	TRY(vector_push(&replay->listeners, listener));
	replay_review_listeners(replay);
	return NULL;
}

struct symfold_error *replay_create(struct trace *trace, struct replay_options options,
				    struct replay **out)
{
	struct replay *replay;
	TRY(ALLOCATE(replay, 1));
	replay->options = options;
	replay->trace = replay->processes.trace = trace;
	replay->locations.processes = &replay->processes;
	replay->unwinding =
		(struct unwinding){options.symbolizer, &replay->locations, &replay->jit};
	replay->jit = (struct jit_code){&replay->locations, options.symbolizer};
	replay_review_listeners(replay);
	*out = replay;
	return NULL;
}

void replay_destroy(struct replay *replay)
{
	if (!replay)
		return;
	unwinding_deinit(&replay->unwinding);
	jit_code_deinit(&replay->jit);
	il_maps_deinit(&replay->il_maps);
	locations_deinit(&replay->locations);
	process_table_deinit(&replay->processes);
	vector_deinit(&replay->origins);
	vector_deinit(&replay->listeners);
	rewritten_files_deinit(&replay->rewritten_files);
	table_deinit(&replay->origin_index);
	vector_deinit(&replay->last_origin_plus_one);
	free(replay);
}

void replay_withhold_symbols(struct replay *replay, bool withholds)
{
	replay->unwinding.symbolizer = replay->jit.symbolizer =
		withholds ? NULL : replay->options.symbolizer;
}

struct symfold_error *replay_finish(struct replay *replay)
{
	unwinding_deinit(&replay->unwinding);
	TRY(jit_code_finish(&replay->jit));
	return locations_finish(&replay->locations);
}

struct symfold_error *replay_catch_up(struct replay *replay, uint32_t process, int64_t time_ns)
{
	TRY(settle(replay));
	TRY(locations_add_spaces(&replay->locations));
	return jit_code_is_due(&replay->jit, process, time_ns)
		       ? jit_code_replay(&replay->jit, process, time_ns)
		       : NULL;
}

static struct selection_subject subject_of(const struct replay *replay, const struct origin *origin)
{
	const struct process_table *table = &replay->processes;
	const struct thread *thread = &table->threads.items[origin->thread];
	const struct process *process = &table->processes.items[thread->process];
	return (struct selection_subject){
		.pid = process->pid,
		.tid = thread->tid,
		.strings = &replay->trace->strings,
		.process_name = origin->process_name ?: process->first_name,
		.command = origin->command,
		.labels = label_sets_get(&replay->trace->labels, origin->labels),
	};
}

bool replay_keeps_origin(const struct replay *replay, uint32_t origin)
{
	struct selection_subject subject = subject_of(replay, &replay->origins.items[origin]);
	return selection_has_subject(replay->options.selection, &subject);
}

static bool same_origin(const struct origin *a, const struct origin *b)
{
	return a->thread == b->thread && a->command == b->command &&
	       a->process_name == b->process_name && a->labels == b->labels;
}

static struct symfold_error *intern_origin(struct replay *replay, struct origin origin,
					   uint32_t *out)
{
	uint64_t hash = hash_pair(map_key(origin.thread, origin.command),
				  map_key(origin.process_name, origin.labels));
	TABLE_FOR_EACH_MATCH(id, &replay->origin_index, hash) {
		*out = id;
		if (same_origin(&replay->origins.items[id], &origin))
			return NULL;
	}
	struct selection selection = *replay->options.selection;
	if (!origin.process_name && !replay->processes.has_foresight)
		selection.process_names.count = 0;
	struct selection_subject subject = subject_of(replay, &origin);
	origin.is_refused = !selection_has_subject(&selection, &subject);
	*out = (uint32_t)replay->origins.count;
	TRY(vector_push(&replay->origins, origin));
	return table_insert(&replay->origin_index, hash, *out);
}

static inline struct symfold_error *find_origin(struct replay *replay, uint32_t thread_index,
						uint32_t labels, uint32_t *out)
{
	const struct process_table *table = &replay->processes;
	const struct thread *thread = &table->threads.items[thread_index];
	const struct process *process = &table->processes.items[thread->process];
	struct origin origin = {
		.thread = thread_index,
		.command = thread->command,
		.process_name = process->is_named ? process->name : 0,
		.labels = labels,
	};
	if (UNLIKELY(thread_index >= replay->last_origin_plus_one.count))
		TRY(vector_resize(&replay->last_origin_plus_one, table->threads.count));
	uint32_t *last_plus_one = &replay->last_origin_plus_one.items[thread_index];
	*out = *last_plus_one - 1;
	if (UNLIKELY(!*last_plus_one || !same_origin(&replay->origins.items[*out], &origin))) {
		TRY(intern_origin(replay, origin, out));
		*last_plus_one = *out + 1;
	}
	return NULL;
}

static inline struct symfold_error *count_on_thread(struct replay *replay,
						    const struct event *event,
						    const struct sample_event *sample,
						    struct counted_sample *out)
{
	const struct selection *selection = replay->options.selection;
	out->weight = sample->weight;
	out->count = sample->count ?: 1;
	if (UNLIKELY(selection_limits_time(selection))) {
		bool is_time = quantity_is_time(replay->trace->types.items[event->type].quantity);
		if (!selection_clip(selection, is_time, event->time_ns, &out->weight, &out->count))
			return NULL;
	}
	TRY(find_origin(replay, out->thread, sample->labels, &out->origin));
	out->is_kept = !replay->origins.items[out->origin].is_refused;
	return NULL;
}

static size_t count_lifetimes(const struct process_table *table)
{
	return table->processes.count + table->threads.count;
}

// This saves nearly every sample two searches, whose branches cannot be predicted.
static inline struct symfold_error *find_thread(struct replay *replay, const struct event *event,
						uint32_t *out)
{
	struct process_table *table = &replay->processes;
	struct recent_thread *recent =
		&replay->recent_threads[event->tid % ARRAY_LENGTH(replay->recent_threads)];
	if (UNLIKELY(recent->tid != event->tid || recent->pid != event->pid ||
		     recent->lifetimes_plus_one != count_lifetimes(table) + 1)) {
		TRY(process_table_thread(table, event->pid, event->tid, out));
		*recent = (struct recent_thread){event->pid, event->tid, *out,
						 count_lifetimes(table) + 1};
	}
	*out = recent->thread;
	return NULL;
}

struct symfold_error *replay_count(struct replay *replay, const struct event *event,
				   const struct sample_event *sample, struct counted_sample *out)
{
	out->is_kept = false;
	if (replay_hides(replay, sample) || (sample->unmanaged && replay->options.managed_only))
		return NULL;
	// Even a sample outside the range shows that its thread exists.
	TRY(find_thread(replay, event, &out->thread));
	return count_on_thread(replay, event, sample, out);
}

struct symfold_error *replay_count_on_thread(struct replay *replay, uint32_t thread,
					     const struct event *event,
					     const struct sample_event *sample,
					     struct counted_sample *out)
{
	*out = (struct counted_sample){.thread = thread};
	return count_on_thread(replay, event, sample, out);
}
