#include "read/jfr/samples.h"

#include "model/thread_state.h"
#include "read/jfr/describe.h"

// async-profiler's defaults, and the most samples of a sleeping thread that it joins in one event.
enum { CPU_INTERVAL_NS = 10000000, WALL_INTERVAL_NS = 50000000, LONGEST_BATCH = 1000 };

// Whether an event is a time for which its thread was blocked. Only a timer or an interrupt ends a
// sleep.
enum blocking { BLOCKING_NONE, BLOCKING_WAIT, BLOCKING_SLEEP };

// How the events of one type become samples.
struct jfr_sampler {
	enum { SAMPLER_NONE, SAMPLER_PLAIN, SAMPLER_WALL, SAMPLER_ALLOCATION } kind;
	uint32_t type; // in `trace.types`
	// Each weighs this field, or without one the period.
	enum jfr_role weight;
	uint64_t period;
	enum jfr_role class; // the field that gives the label `class`, if any
	enum blocking blocking;
	// Unless their thread's state is the default, its events are this sampler's.
	const struct jfr_sampler *wall;
};

// Events that are samples under their own names. Any other event with a stack counts as one.
static const struct own_event {
	const char *name;
	enum jfr_role weight;
	const char *meaning;
	enum jfr_role class;
	enum blocking blocking;
} own_events[] = {
	{"jdk.JavaMonitorEnter", JFR_DURATION, "time blocked on locks", JFR_MONITOR_CLASS,
	 BLOCKING_WAIT},
	{"jdk.ThreadPark", JFR_DURATION, "time parked", JFR_PARKED_CLASS, BLOCKING_WAIT},
	{"jdk.JavaMonitorWait", JFR_DURATION, "time in Object.wait", JFR_MONITOR_CLASS,
	 BLOCKING_WAIT},
	{"jdk.ThreadSleep", JFR_DURATION, "time asleep", .blocking = BLOCKING_SLEEP},
	{"jdk.VirtualThreadPinned", JFR_DURATION, "time pinned"},
	{"jdk.SocketRead", JFR_DURATION, "time in reads", .blocking = BLOCKING_WAIT},
	{"jdk.SocketWrite", JFR_DURATION, "time in writes", .blocking = BLOCKING_WAIT},
	{"jdk.FileRead", JFR_DURATION, "time in reads", .blocking = BLOCKING_WAIT},
	{"jdk.FileWrite", JFR_DURATION, "time in writes", .blocking = BLOCKING_WAIT},
	{"jdk.FileForce", JFR_DURATION, "time in flushes", .blocking = BLOCKING_WAIT},
	{"jdk.MethodTrace", JFR_DURATION, "time in traced calls"},
	{"profiler.NativeLock", JFR_DURATION, "time blocked on locks"},
	{"profiler.Malloc", JFR_SIZE, "allocated"},
	{"profiler.LiveObject", JFR_ALLOCATION_SIZE, "in sampled objects", JFR_OBJECT_CLASS},
};

// The chunk whose samplers are being chosen.
struct choice {
	struct jfr_samples *samples;
	struct trace *trace;
	const struct jfr_metadata *metadata;
	const uint64_t *event_counts;
};

void jfr_samples_deinit(struct jfr_samples *samples)
{
	vector_deinit(&samples->samplers);
	vector_deinit(&samples->labels_of_constant);
	vector_deinit(&samples->leaf_of_constant);
	buffer_deinit(&samples->text);
}

// NULL if the chunk has no such events.
static struct jfr_sampler *sampler_of(const struct choice *choice, const char *name)
{
	const struct jfr_type *type = jfr_metadata_named(choice->metadata, name);
	return type && choice->event_counts[type->index]
		       ? &choice->samples->samplers.items[type->index]
		       : NULL;
}

// If another recorder in the file has taken the name for another quantity, the two stay apart.
static struct symfold_error *add_type(struct trace *trace, struct event_type type, uint32_t *out)
{
	// The first type with samples is the default, and CPU samples may begin in a later chunk.
	TRY(trace_add_type(trace, (struct event_type){.name = "cpu"}, out));
	type.sampled = true;
	TRY(trace_add_type(trace, type, out));
	if (trace->types.items[*out].quantity == type.quantity)
		return NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	buffer_printf(&name, "%s-%s", type.name, type.quantity ? "time" : "samples");
	TRY(buffer_check(&name));
	type.name = buffer_string(&name);
	return trace_add_type(trace, type, out);
}

static bool is_cpu_clock(const char *event)
{
	return !strcmp(event, "cpu") || !strcmp(event, "itimer") || !strcmp(event, "ctimer") ||
	       !strcmp(event, "cpu-clock");
}

static struct symfold_error *choose_wall(const struct choice *choice, struct jfr_sampler *out)
{
	const struct jfr_profiler_settings *settings = &choice->samples->jvm->settings;
	// A chunk that was split off its recording does not tell its interval.
	bool has_interval = settings->adds_wall || settings->event;
	uint64_t interval_ns =
		settings->adds_wall ? settings->wall_interval_ns : settings->interval;
	*out = (struct jfr_sampler){.kind = SAMPLER_WALL,
				    .period = has_interval ? interval_ns ?: WALL_INTERVAL_NS : 1};
	struct event_type type = {.name = "wall",
				  .quantity = has_interval ? QUANTITY_WALL_TIME : QUANTITY_COUNT};
	return add_type(choice->trace, type, &out->type);
}

// The JDK samples only a few threads in each period, and drops a sample whose stack it cannot
// walk. Its samples are therefore counted: times their period, they would not be CPU time.
static struct symfold_error *choose_execution(const struct choice *choice, struct jfr_sampler *out)
{
	const struct jfr_jvm *jvm = choice->samples->jvm;
	const struct jfr_profiler_settings *settings = &jvm->settings;
	const char *event = jvm->chunk_is_profilers ? settings->event : NULL;
	bool adds_wall = jvm->chunk_is_profilers && settings->adds_wall;
	if (event ? !strcmp(event, "wall") : adds_wall)
		return choose_wall(choice, out);
	struct event_type type = {.name = "cpu"};
	*out = (struct jfr_sampler){.kind = SAMPLER_PLAIN, .period = 1};
	if (event && is_cpu_clock(event)) {
		type.quantity = QUANTITY_CPU_TIME;
		out->period = settings->interval ?: CPU_INTERVAL_NS;
	} else if (event) {
		type.name = event;
	}
	TRY(add_type(choice->trace, type, &out->type));
	if (!adds_wall)
		return NULL;
	struct jfr_sampler *wall = vector_last(&choice->samples->samplers);
	out->wall = wall;
	return choose_wall(choice, wall);
}

// The JDK can record the same allocations twice: at each new TLAB, and as a throttled sample.
static struct symfold_error *choose_allocations(const struct choice *choice)
{
	struct jfr_sampler *inside = sampler_of(choice, "jdk.ObjectAllocationInNewTLAB");
	struct jfr_sampler *outside = sampler_of(choice, "jdk.ObjectAllocationOutsideTLAB");
	struct jfr_sampler *sampled =
		inside ? NULL : sampler_of(choice, "jdk.ObjectAllocationSample");
	const struct {
		struct jfr_sampler *sampler;
		enum jfr_role weight;
	} sources[] = {
		{inside, JFR_TLAB_SIZE},
		{sampled ? NULL : outside, JFR_ALLOCATION_SIZE},
		{sampled, JFR_WEIGHT},
	};
	struct event_type type = {
		.name = "alloc", .quantity = QUANTITY_BYTES, .meaning = "allocated"};
	for (size_t i = 0; i < ARRAY_LENGTH(sources); i++) {
		struct jfr_sampler *sampler = sources[i].sampler;
		if (!sampler)
			continue;
		*sampler = (struct jfr_sampler){.kind = SAMPLER_ALLOCATION,
						.weight = sources[i].weight};
		TRY(add_type(choice->trace, type, &sampler->type));
	}
	return NULL;
}

static struct symfold_error *choose_own_events(const struct choice *choice)
{
	for (size_t i = 0; i < ARRAY_LENGTH(own_events); i++) {
		const struct own_event *own = &own_events[i];
		struct jfr_sampler *sampler = sampler_of(choice, own->name);
		if (!sampler)
			continue;
		*sampler = (struct jfr_sampler){
			.kind = SAMPLER_PLAIN, .weight = own->weight, .class = own->class};
		// async-profiler records only a sample of the waits for locks, and no others.
		if (!choice->samples->jvm->chunk_is_profilers)
			sampler->blocking = own->blocking;
		struct event_type type = {
			.name = own->name,
			.quantity =
				own->weight == JFR_DURATION ? QUANTITY_OTHER_TIME : QUANTITY_BYTES,
			.meaning = own->meaning,
		};
		TRY(add_type(choice->trace, type, &sampler->type));
	}
	return NULL;
}

static struct symfold_error *choose_native(const struct choice *choice)
{
	struct event_type type = {.name = "jdk.NativeMethodSample", .visits_native_code = true};
	struct jfr_sampler *sampler = sampler_of(choice, type.name);
	if (!sampler)
		return NULL;
	*sampler = (struct jfr_sampler){.kind = SAMPLER_PLAIN, .period = 1};
	return add_type(choice->trace, type, &sampler->type);
}

struct symfold_error *jfr_samples_start_chunk(struct jfr_samples *samples,
					      const uint64_t *event_counts)
{
	const struct jfr_chunk *chunk = samples->jvm->chunk;
	struct choice choice = {samples, samples->jvm->trace, &chunk->metadata, event_counts};
	samples->samplers.count = 0;
	samples->labels_of_constant.count = samples->leaf_of_constant.count = 0;
	// The last is for the wall samples among another type's events.
	TRY(vector_resize(&samples->samplers, chunk->metadata.types.count + 1));
	TRY(vector_resize(&samples->labels_of_constant, chunk->constants.count));
	TRY(vector_resize(&samples->leaf_of_constant, chunk->constants.count));

	struct jfr_sampler *sampler = sampler_of(&choice, "jdk.CPUTimeSample");
	if (sampler) {
		struct event_type type = {.name = "cpu", .quantity = QUANTITY_CPU_TIME};
		*sampler =
			(struct jfr_sampler){.kind = SAMPLER_PLAIN, .weight = JFR_SAMPLING_PERIOD};
		TRY(add_type(choice.trace, type, &sampler->type));
	}
	sampler = sampler_of(&choice, "jdk.ExecutionSample");
	if (sampler)
		TRY(choose_execution(&choice, sampler));
	sampler = sampler_of(&choice, "profiler.WallClockSample");
	if (sampler)
		TRY(choose_wall(&choice, sampler));
	TRY(choose_allocations(&choice));
	TRY(choose_own_events(&choice));
	return choose_native(&choice);
}

uint32_t jfr_samples_kinds(const struct jfr_samples *samples, const struct jfr_type *type)
{
	const struct jfr_sampler *sampler = &samples->samplers.items[type->index];
	if (sampler->kind == SAMPLER_ALLOCATION)
		return EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_ALLOCATION);
	if (sampler->blocking)
		return EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_WAIT);
	return sampler->kind ? EVENT_BIT(EVENT_SAMPLE) : 0;
}

bool jfr_samples_need_stacks(const struct jfr_samples *samples, const struct jfr_type *type)
{
	const struct jfr_sampler *sampler = &samples->samplers.items[type->index];
	const struct event_sink *sink = samples->jvm->sink;
	return sampler->kind &&
	       (event_sink_needs_stacks(sink, sampler->type) ||
		(sampler->wall && event_sink_needs_stacks(sink, sampler->wall->type)));
}

// async-profiler's two states go by the names that wall time has in every format.
static struct bytes spell_state(struct bytes state)
{
	if (bytes_is(state, "STATE_RUNNABLE"))
		return bytes_of_string(thread_state_name(THREAD_RUNNING));
	return bytes_is(state, "STATE_SLEEPING")
		       ? bytes_of_string(thread_state_name(THREAD_WAITING))
		       : state;
}

// The set whose one label has the text of the constant that a field refers to; or the empty set.
static struct symfold_error *find_labels(struct jfr_samples *samples,
					 const struct jfr_object *stored, enum jfr_role role,
					 const char *key, uint32_t *out)
{
	struct trace *trace = samples->jvm->trace;
	uint32_t constant = jfr_chunk_follow(samples->jvm->chunk, stored, role);
	*out = 0;
	if (constant == NO_ID)
		return NULL;
	uint32_t *labels_plus_one = &samples->labels_of_constant.items[constant];
	if (!*labels_plus_one) {
		struct label label;
		struct bytes value = jfr_text(samples->jvm->chunk, stored, role, &samples->text);
		TRY(buffer_check(&samples->text));
		value = role == JFR_STATE ? spell_state(value) : value;
		TRY(trace_text_label(trace, bytes_of_string(key), value, &label));
		TRY(label_sets_intern(&trace->labels, &label, value.size ? 1 : 0, out));
		*labels_plus_one = *out + 1;
	}
	*out = *labels_plus_one - 1;
	return NULL;
}

static bool has_default_state(const struct trace *trace, uint32_t labels)
{
	struct label_set set = label_sets_get(&trace->labels, labels);
	return !set.count ||
	       bytes_is(string_pool_bytes(&trace->strings, set.items->value), "STATE_DEFAULT");
}

// Gives the event's sampler and its labels.
static struct symfold_error *classify(struct jfr_samples *samples, const struct jfr_object *stored,
				      const struct jfr_sampler **out, uint32_t *labels_out)
{
	const struct jfr_sampler *sampler = *out = &samples->samplers.items[stored->type->index];
	*labels_out = 0;
	if (sampler->class)
		return find_labels(samples, stored, sampler->class, "class", labels_out);
	if (sampler->kind != SAMPLER_WALL && !sampler->wall)
		return NULL;
	TRY(find_labels(samples, stored, JFR_STATE, THREAD_STATE_LABEL, labels_out));
	if (sampler->wall && has_default_state(samples->jvm->trace, *labels_out))
		*labels_out = 0;
	else if (sampler->wall)
		*out = sampler->wall;
	return NULL;
}

struct symfold_error *jfr_samples_labels(struct jfr_samples *samples,
					 const struct jfr_object *stored, uint32_t *out)
{
	const struct jfr_sampler *sampler;
	return classify(samples, stored, &sampler, out);
}

// One event stands for a run of samples of a sleeping thread. A consumer that looks at times
// gets each of them, at once and so ahead of other threads' events.
static struct symfold_error *emit_wall(struct jfr_samples *samples,
				       const struct jfr_sampler *sampler,
				       const struct jfr_object *stored, struct event *event)
{
	struct jfr_jvm *jvm = samples->jvm;
	uint64_t count =
		stored->type->field_of_role[JFR_SAMPLES] ? jfr_amount(stored, JFR_SAMPLES) : 1;
	if (count > 1 && (jvm->sink->takes_sums || count > LONGEST_BATCH)) {
		event->sample.count = count;
		if (__builtin_mul_overflow(count, sampler->period, &event->sample.weight))
			event->sample.weight = UINT64_MAX;
		return event_emit(jvm->sink, event);
	}
	int64_t span_ns = jfr_chunk_span_ns(jvm->chunk, stored, JFR_TIME_SPAN);
	int64_t step_ns =
		span_ns && count > 1 ? span_ns / (int64_t)(count - 1) : (int64_t)sampler->period;
	for (; count; count--) {
		TRY(event_emit(jvm->sink, event));
		event->time_ns = MIN_OF(event->time_ns + step_ns, jvm->trace->duration_ns);
	}
	return NULL;
}

static struct symfold_error *find_class_frame(struct jfr_samples *samples,
					      const struct jfr_object *stored, uint32_t *out)
{
	const struct jfr_chunk *chunk = samples->jvm->chunk;
	uint32_t constant = jfr_chunk_follow(chunk, stored, JFR_OBJECT_CLASS), unknown = 0;
	uint32_t *frame_plus_one =
		constant == NO_ID ? &unknown : &samples->leaf_of_constant.items[constant];
	if (!*frame_plus_one) {
		struct bytes name = jfr_text(chunk, stored, JFR_OBJECT_CLASS, &samples->text);
		TRY(buffer_check(&samples->text));
		TRY(trace_add_marker(samples->jvm->trace,
				     name.size ? name : BYTES_LITERAL(UNKNOWN_TYPE_NAME), out));
		*frame_plus_one = *out + 1;
	}
	*out = *frame_plus_one - 1;
	return NULL;
}

static struct symfold_error *emit_allocation(struct jfr_samples *samples,
					     const struct jfr_object *stored, struct event *event)
{
	const struct trace *trace = samples->jvm->trace;
	uint32_t leaf;
	TRY(find_class_frame(samples, stored, &leaf));
	event->sample.leaf_plus_one = leaf + 1;
	TRY(event_emit(samples->jvm->sink, event));
	struct allocation_event allocation = {
		.bytes = event->sample.weight,
		.type_name = string_pool_bytes(&trace->strings, trace->frames.items[leaf].function),
		.heap = ALLOCATION_UNDIVIDED_HEAP,
	};
	event->kind = EVENT_ALLOCATION;
	event->allocation = allocation;
	return event_emit(samples->jvm->sink, event);
}

// The thread that notified the monitor, or that held it last. 0 if the event names none.
static struct symfold_error *find_waker(struct jfr_samples *samples,
					const struct jfr_object *stored, uint32_t *name_out)
{
	const struct jfr_chunk *chunk = samples->jvm->chunk;
	enum jfr_role role =
		stored->type->field_of_role[JFR_NOTIFIER] ? JFR_NOTIFIER : JFR_PREVIOUS_OWNER;
	uint32_t constant = jfr_chunk_follow(chunk, stored, role);
	*name_out = 0;
	if (constant == NO_ID)
		return NULL;
	struct jfr_object thread;
	jfr_chunk_read_constant(chunk, constant, &thread);
	struct bytes name = jfr_text(chunk, &thread, JFR_JAVA_NAME, &samples->text);
	TRY(buffer_check(&samples->text));
	return string_pool_intern(&samples->jvm->trace->strings, name, name_out);
}

static struct symfold_error *emit_wait(struct jfr_samples *samples,
				       const struct jfr_sampler *sampler,
				       const struct jfr_object *stored, struct event event)
{
	const struct jfr_chunk *chunk = samples->jvm->chunk;
	// A wait that began before the trace is placed at its start, and must not end later for
	// that.
	int64_t length_ns = (int64_t)event.sample.weight;
	if (!event.time_ns)
		length_ns +=
			MIN_OF(jfr_chunk_elapsed_ns(chunk, jfr_number(stored, JFR_START_TIME)), 0);
	event.kind = EVENT_WAIT;
	event.wait = (struct wait_event){.length_ns = (uint64_t)MAX_OF(length_ns, 0)};
	if (sampler->blocking == BLOCKING_SLEEP || jfr_chunk_flag(chunk, stored, JFR_TIMED_OUT))
		event.wait.waker = WAKER_INTERRUPT;
	else
		TRY(find_waker(samples, stored, &event.wait.waker_name));
	if (event.wait.waker_name)
		event.wait.waker = WAKER_THREAD;
	return event_emit(samples->jvm->sink, &event);
}

struct symfold_error *jfr_samples_emit(struct jfr_samples *samples, const struct jfr_object *stored,
				       struct event *event)
{
	struct jfr_jvm *jvm = samples->jvm;
	if (!(jfr_samples_kinds(samples, stored->type) & jvm->sink->kinds))
		return NULL;
	const struct jfr_sampler *sampler;
	uint32_t labels;
	TRY(classify(samples, stored, &sampler, &labels));
	uint64_t weight = sampler->period;
	if (sampler->weight == JFR_DURATION || sampler->weight == JFR_SAMPLING_PERIOD)
		weight = (uint64_t)jfr_chunk_span_ns(jvm->chunk, stored, sampler->weight);
	else if (sampler->weight)
		weight = jfr_amount(stored, sampler->weight);
	event->kind = EVENT_SAMPLE;
	event->type = sampler->type;
	event->sample = (struct sample_event){.weight = weight, .labels = labels};
	if (sampler->kind == SAMPLER_WALL)
		return emit_wall(samples, sampler, stored, event);
	if (sampler->kind == SAMPLER_ALLOCATION)
		return emit_allocation(samples, stored, event);
	if (sampler->blocking && event_sink_wants(jvm->sink, EVENT_WAIT))
		TRY(emit_wait(samples, sampler, stored, *event));
	return event_emit(jvm->sink, event);
}
