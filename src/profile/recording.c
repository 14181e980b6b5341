#include "profile/recording.h"

#include "base/limits.h"

bool event_name_matches(const char *name, const char *wanted)
{
	struct bytes whole = bytes_of_string(name), part = bytes_of_string(wanted);
	if (part.size >= whole.size)
		return bytes_equal_ignoring_case(whole, part);
	const char *rest = name + part.size;
	// `cycles` chooses `cycles:u` and `cycles/period=9/u`.
	const char *modifiers = *rest == '/' ? strchr(rest + 1, '/') : *rest == ':' ? rest : NULL;
	bool only_modifiers = modifiers && !modifiers[1 + strspn(modifiers + 1, ":ukhpPGHISDWeb")];
	size_t prefix = whole.size - part.size;
	return (only_modifiers && bytes_equal_ignoring_case(bytes_head(whole, part.size), part)) ||
	       (strchr("/:", name[prefix - 1]) &&
		bytes_equal_ignoring_case(bytes_skip(whole, prefix), part));
}

static struct symfold_error *locate_addresses(struct recording *recording, uint32_t space,
					      const uint64_t *addresses, size_t count, bool returns)
{
	u32_vector *frames = &recording->stacks.frames;
	for (size_t i = count; i--;) {
		uint64_t address = addresses[i] - (returns && i && addresses[i]);
		TRY(locations_of_address(&recording->locations, space, address,
					 &frames->items[frames->count++]));
	}
	return NULL;
}

static struct symfold_error *locate_named_frames(struct recording *recording, const uint32_t *named,
						 size_t count)
{
	u32_vector *frames = &recording->stacks.frames;
	for (size_t i = count; i--;)
		TRY(locations_of_named_frame(&recording->locations, named[i],
					     &frames->items[frames->count++]));
	return NULL;
}

// A stack as it is to be interned: the event's, between two optional named frames.
struct whole_stack {
	const struct event_stack *body;
	uint32_t space;
	uint32_t top_plus_one, leaf_plus_one;
};

static struct symfold_error *add_stack(struct recording *recording, const struct whole_stack *whole,
				       uint32_t *out)
{
	const struct event_stack *stack = whole->body;
	if (stack->depth > LIMIT_STACK_DEPTH)
		return error_stack_too_deep();
	TRY(vector_reserve(&recording->stacks.frames, stack->depth + 2));
	uint32_t top = whole->top_plus_one - 1, leaf = whole->leaf_plus_one - 1;
	TRY(locate_named_frames(recording, &top, top != NO_ID));
	if (stack->named_frames) {
		TRY(locate_named_frames(recording, stack->named_frames, stack->depth));
	} else if (stack->depth) {
		TRY(locate_addresses(recording, whole->space,
				     stack->addresses + stack->kernel_depth,
				     stack->depth - stack->kernel_depth, stack->user_returns));
		TRY(locate_addresses(recording, KERNEL_SPACE, stack->addresses, stack->kernel_depth,
				     stack->kernel_returns));
	}
	TRY(locate_named_frames(recording, &leaf, leaf != NO_ID));
	return stack_table_close(&recording->stacks, out);
}

static uint64_t code_version(const struct recording *recording, const struct whole_stack *whole)
{
	const struct located_space *spaces = recording->locations.spaces.items;
	return map_key(whole->body->kernel_depth ? spaces[KERNEL_SPACE].code.version : 0,
		       spaces[whole->space].code.version);
}

// A stack is known by a hash of its raw bytes, so one that repeats costs no
// look-up of its addresses. The 96 bits that are compared stand in for the bytes.
static struct symfold_error *intern_stack(struct recording *recording,
					  const struct whole_stack *whole, uint32_t *out)
{
	const struct event_stack *stack = whole->body;
	uint64_t seed = map_key(whole->top_plus_one, whole->leaf_plus_one);
	struct bytes raw = bytes_of(stack->named_frames, stack->depth * sizeof(uint32_t));
	if (!stack->named_frames) {
		raw = bytes_of(stack->addresses, stack->depth * sizeof(uint64_t));
		uint32_t shape = stack->kernel_depth << 3 | stack->kernel_returns << 2 |
				 stack->user_returns << 1 | 1;
		seed = hash_pair(hash_pair(seed, map_key(whole->space, shape)),
				 code_version(recording, whole));
	}
	struct hash128 hash = hash_bytes128(raw, seed);
	TABLE_FOR_EACH_MATCH(id, &recording->stack_index, hash.low) {
		if (recording->stack_details.items[id].hash == hash.high) {
			*out = id;
			return NULL;
		}
	}
	TRY(add_stack(recording, whole, out));
	TRY(vector_push(&recording->stack_details, (struct recorded_stack){hash.high, NO_ID}));
	return table_insert(&recording->stack_index, hash.low, *out);
}

// Points `whole` at `unwound`, with a mark on top if it ends early.
static struct symfold_error *unwind(struct recording *recording, uint32_t type,
				    struct whole_stack *whole, struct unwound *unwound)
{
	TRY(unwinding_apply(&recording->unwinding, whole->space, whole->body,
			    &recording->types.items[type].unwound, unwound));
	whole->body = &unwound->stack;
	if (!unwound->truncation)
		return NULL;
	if (!recording->truncated_frame_plus_one) {
		uint32_t frame;
		TRY(trace_add_label(recording->trace, BYTES_LITERAL(TRUNCATED_FRAME_NAME), &frame));
		recording->truncated_frame_plus_one = frame + 1;
	}
	whole->top_plus_one = recording->truncated_frame_plus_one;
	return NULL;
}

static struct symfold_error *find_stack(struct recording *recording, const struct event *event,
					uint32_t thread, uint32_t *out)
{
	struct whole_stack whole = {
		.body = &event->stack,
		.space = space_of_process(recording->processes.threads.items[thread].process),
		.leaf_plus_one = event->kind == EVENT_SAMPLE ? event->sample.leaf_plus_one : 0,
	};
	struct unwound unwound;
	if (event->stack.context)
		TRY(unwind(recording, event->type, &whole, &unwound));
	struct recorded_thread *last = &recording->threads.items[thread];
	uint64_t key = whole.leaf_plus_one ? 0 : whole.body->key;
	uint64_t version = code_version(recording, &whole);
	if (!key || key != last->stack_key || version != last->code_version) {
		TRY(intern_stack(recording, &whole, &last->stack));
		last->stack_key = key;
		last->code_version = version;
	}
	*out = last->stack;
	return NULL;
}

static bool is_row(const struct recording *recording, uint32_t id, const struct recorded_row *key)
{
	if (id == NO_ID)
		return false;
	const struct recorded_row *row = &recording->rows.items[id];
	return row->stack == key->stack && row->thread == key->thread && row->type == key->type &&
	       row->thread_name == key->thread_name;
}

static uint64_t hash_row(const struct recorded_row *row)
{
	return hash_pair(map_key(row->stack, row->thread), map_key(row->type, row->thread_name));
}

// Most stacks only ever have one row, so the index holds just the later ones.
static struct symfold_error *find_row(struct recording *recording, const struct recorded_row *key,
				      uint32_t *out)
{
	uint32_t *first_row = &recording->stack_details.items[key->stack].first_row;
	if (*first_row == NO_ID) {
		*out = *first_row = (uint32_t)recording->rows.count;
		return vector_push(&recording->rows, *key);
	}
	*out = *first_row;
	if (is_row(recording, *out, key))
		return NULL;
	uint64_t hash = hash_row(key);
	TABLE_FOR_EACH_MATCH(id, &recording->row_index, hash) {
		*out = id;
		if (is_row(recording, id, key))
			return NULL;
	}
	*out = (uint32_t)recording->rows.count;
	TRY(vector_push(&recording->rows, *key));
	return table_insert(&recording->row_index, hash, *out);
}

static struct symfold_error *add_to_row(struct recording *recording, const struct event *event,
					uint32_t thread, struct sample_event sample, bool counts)
{
	struct recorded_row key = {.type = event->type, .thread = thread};
	if (recording->trace->names_threads)
		key.thread_name = recording->processes.threads.items[thread].name;
	TRY(find_stack(recording, event, thread, &key.stack));

	struct recorded_thread *last = &recording->threads.items[thread];
	uint32_t id = last->row_plus_one - 1;
	if (!is_row(recording, id, &key))
		TRY(find_row(recording, &key, &id));
	last->row_plus_one = id + 1;

	struct recorded_row *row = &recording->rows.items[id];
	row->weight = saturating_add(row->weight, sample.weight);
	row->weight_thousandths += sample.weight_thousandths;
	row->count = saturating_add(row->count, counts ? sample.count ?: 1 : 0);
	if (!recording->options.keep_samples || recording->trace->lacks_times)
		return NULL;
	return vector_push(&recording->samples,
			   (struct profile_sample){event->time_ns, sample.weight, id, event->cpu});
}

static struct symfold_error *add_sample(struct recording *recording, const struct event *event,
					struct sample_event sample)
{
	const struct recording_options *options = &recording->options;
	if (sample.idle && !options->keep_idle)
		return NULL;
	recording->types.items[event->type].samples++;
	if (sample.unmanaged && options->managed_only)
		return NULL;

	bool counts = true;
	if (selection_limits_time(options->selection)) {
		counts = selection_has_time(options->selection, event->time_ns);
		if (!strcmp(recording->trace->types.items[event->type].unit, "ns"))
			sample.weight = selection_overlap_ns(options->selection, event->time_ns,
							     sample.weight);
		else if (!counts)
			sample.weight = 0;
		if (!counts && !sample.weight)
			return NULL;
	}

	uint32_t thread;
	TRY(process_table_thread(&recording->processes, event->pid, event->tid, &thread));
	if (UNLIKELY(thread >= recording->threads.count)) {
		TRY(vector_resize(&recording->threads, recording->processes.threads.count));
		TRY(locations_add_spaces(&recording->locations));
	}
	if (options->selection->pids.count || options->selection->tids.count) {
		uint32_t process = recording->processes.threads.items[thread].process;
		if (!selection_has_ids(options->selection,
				       recording->processes.processes.items[process].pid,
				       event->tid))
			return NULL;
	}
	TRY(jit_code_advance(&recording->jit, recording->processes.threads.items[thread].process,
			     event->time_ns));
	return add_to_row(recording, event, thread, sample, counts);
}

static struct symfold_error *consume_countable(struct recording *recording,
					       const struct event *event)
{
	if (UNLIKELY(event->type >= recording->types.count))
		TRY(vector_resize(&recording->types, recording->trace->types.count));
	struct recorded_type *seen = &recording->types.items[event->type];
	const struct event_type *type = &recording->trace->types.items[event->type];
	if (UNLIKELY(!seen->checked)) {
		const char *wanted = recording->options.event;
		bool matches = wanted && event_name_matches(type->name, wanted);
		seen->checked = true;
		seen->wanted_as_record = matches && !type->sampled;
		// The event that was asked for is sampled, so records would only cost time.
		if (matches && type->sampled && !recording->options.counts_every_stack)
			recording->sink.kinds &= ~EVENT_BIT(EVENT_RECORD);
	}
	if (event->kind == EVENT_SAMPLE)
		return add_sample(recording, event, event->sample);
	bool has_wanted_stack = recording->options.counts_every_stack && event->stack.depth;
	if ((seen->wanted_as_record || has_wanted_stack) && !type->sampled)
		return add_sample(recording, event, (struct sample_event){.weight = 1});
	return NULL;
}

static struct symfold_error *consume(struct event_sink *sink, const struct event *event)
{
	struct recording *recording = SINK_OWNER(sink, struct recording, sink);
	if (event->kind == EVENT_SAMPLE || event->kind == EVENT_RECORD)
		return consume_countable(recording, event);
	if (event->kind == EVENT_IMAGE)
		TRY(jit_code_apply(&recording->jit, event));
	if (EVENT_BIT(event->kind) & LOCATIONS_KINDS)
		return locations_apply(&recording->locations, event);
	TRY(process_table_apply(&recording->processes, event));
	return locations_add_spaces(&recording->locations);
}

struct symfold_error *recording_create(struct trace *trace, struct symbolizer *symbolizer,
				       struct recording_options options, struct recording **out)
{
	struct recording *recording;
	TRY(ALLOCATE(recording, 1));
	recording->sink.consume = consume;
	recording->sink.kinds =
		PROCESS_TABLE_KINDS | LOCATIONS_KINDS | EVENT_BIT(EVENT_SAMPLE) |
		(options.event || options.counts_every_stack ? EVENT_BIT(EVENT_RECORD) : 0);
	recording->sink.takes_sums =
		!options.keep_samples && !selection_limits_time(options.selection);
	recording->options = options;
	recording->trace = recording->processes.trace = trace;
	recording->symbolizer = symbolizer;
	recording->locations.processes = &recording->processes;
	recording->unwinding = (struct unwinding){symbolizer, &recording->locations};
	recording->jit = (struct jit_code){&recording->locations, symbolizer};
	*out = recording;
	return NULL;
}

static void drop_indexes(struct recording *recording)
{
	vector_deinit(&recording->stack_details);
	vector_deinit(&recording->threads);
	table_deinit(&recording->stack_index);
	table_deinit(&recording->row_index);
	unwinding_deinit(&recording->unwinding);
}

struct symfold_error *recording_finish(struct recording *recording)
{
	drop_indexes(recording);
	TRY(jit_code_finish(&recording->jit));
	return locations_finish(&recording->locations);
}

void recording_destroy(struct recording *recording)
{
	if (!recording)
		return;
	drop_indexes(recording);
	process_table_deinit(&recording->processes);
	jit_code_deinit(&recording->jit);
	locations_deinit(&recording->locations);
	stack_table_deinit(&recording->stacks);
	vector_deinit(&recording->rows);
	vector_deinit(&recording->samples);
	vector_deinit(&recording->types);
	free(recording);
}
