#include "read/jfr/translator.h"

#include <inttypes.h>

#include "read/jfr/collections.h"
#include "read/jfr/describe.h"
#include "read/jfr/samples.h"
#include "read/jfr/stacks.h"

enum { TRUNCATED_PERCENT = 1 };
// Two recorders of one JVM start within this time of each other.
#define START_SLACK_NS INT64_C(1000000000)

// What an event tells, apart from being a record and perhaps a sample.
enum topic {
	TOPIC_NONE,
	TOPIC_JVM,
	TOPIC_MACHINE,
	TOPIC_PROFILER_SETTING,
	TOPIC_LOST_BUFFER,
	TOPIC_LOST_SAMPLES,
	TOPIC_COLLECTION,
	TOPIC_PAUSE,
};

static const struct {
	const char *name;
	enum topic topic;
} topics[] = {
	{"jdk.JVMInformation", TOPIC_JVM},	     {"jdk.OSInformation", TOPIC_MACHINE},
	{"jdk.CPUInformation", TOPIC_MACHINE},	     {"jdk.ActiveSetting", TOPIC_PROFILER_SETTING},
	{"jdk.DataLoss", TOPIC_LOST_BUFFER},	     {"jdk.CPUTimeSamplesLost", TOPIC_LOST_SAMPLES},
	{"jdk.GarbageCollection", TOPIC_COLLECTION}, {"jdk.GCPhasePause", TOPIC_PAUSE},
};

// What becomes of the events of one of the chunk's types.
struct plan {
	enum topic topic;
	uint32_t type;	// in `trace.types`
	uint32_t kinds; // the EVENT_BITs of what they give
};

struct queued_event {
	int64_t ticks;
	uint32_t offset;
	uint32_t type; // in the chunk's metadata
};

struct jfr_translator {
	struct trace *trace;
	struct event_sink *sink;
	const struct jfr_chunk *chunk;
	struct jfr_jvm jvm;
	struct jfr_stacks stacks;
	struct jfr_samples samples;
	struct jfr_collections collections;
	struct field_list fields;

	// Of the current chunk.
	int64_t start_ns; // from the first chunk's start
	VECTOR(struct plan) plans;
	u64_vector event_counts, stacked_types;
	VECTOR(struct queued_event) queue;

	bool has_started, has_earlier_chunk;
	uint64_t unreadable_events, dropped_events, incomplete_stacks;
	uint64_t whole_stacks, truncated_stacks;
};

struct symfold_error *jfr_translator_create(struct trace *trace, struct event_sink *sink,
					    struct jfr_translator **out)
{
	struct jfr_translator *translator;
	TRY(ALLOCATE(translator, 1));
	*translator = (struct jfr_translator){
		.trace = trace,
		.sink = sink,
		.jvm = {.trace = trace, .sink = sink, .pid = NO_ID},
		.stacks = {.trace = trace},
		.samples = {.jvm = &translator->jvm},
		.collections = {.jvm = &translator->jvm},
	};
	*out = translator;
	return NULL;
}

void jfr_translator_destroy(struct jfr_translator *translator)
{
	if (!translator)
		return;
	jfr_jvm_deinit(&translator->jvm);
	jfr_stacks_deinit(&translator->stacks);
	jfr_samples_deinit(&translator->samples);
	jfr_collections_deinit(&translator->collections);
	field_list_deinit(&translator->fields);
	vector_deinit(&translator->plans);
	vector_deinit(&translator->event_counts);
	vector_deinit(&translator->stacked_types);
	vector_deinit(&translator->queue);
	free(translator);
}

static void place_chunk(struct jfr_translator *translator)
{
	const struct jfr_header *header = &translator->chunk->header;
	struct trace *trace = translator->trace;
	if (!translator->has_started)
		trace->start_unix_ns = header->start_unix_ns;
	translator->has_started = true;
	translator->start_ns = jfr_chunk_nanoseconds(
		translator->chunk, header->start_unix_ns - trace->start_unix_ns, 1);
	translator->has_earlier_chunk |= translator->start_ns < -START_SLACK_NS;
	trace->duration_ns = MAX_OF(trace->duration_ns, translator->start_ns + header->duration_ns);
}

// What began before the trace did is placed at its start.
static int64_t time_of_ticks(const struct jfr_translator *translator, int64_t ticks)
{
	int64_t time_ns = translator->start_ns + jfr_chunk_elapsed_ns(translator->chunk, ticks);
	return MAX_OF(time_ns, 0);
}

// As in the JDK, an event's first field is its start, whatever it is called.
static int64_t start_ticks_of(struct cursor payload)
{
	return (int64_t)jfr_read_integer(&payload);
}

static bool read_event(struct cursor payload, const struct jfr_type *type, struct jfr_object *out)
{
	jfr_read_object(&payload, type, out);
	return !cursor_failed(&payload);
}

static struct symfold_error *learn(struct jfr_translator *translator, enum topic topic,
				   const struct jfr_object *stored)
{
	struct trace *trace = translator->trace;
	switch (topic) {
	case TOPIC_JVM:
		return jfr_jvm_take_jvm_information(&translator->jvm, stored,
						    MAX_OF(translator->start_ns, 0));
	case TOPIC_MACHINE:
		return jfr_jvm_take_machine(&translator->jvm, stored);
	case TOPIC_PROFILER_SETTING:
		return jfr_jvm_take_profiler_setting(&translator->jvm, stored);
	case TOPIC_LOST_BUFFER:
		trace->buffers_lost++;
		return NULL;
	case TOPIC_LOST_SAMPLES:
		trace->events_lost =
			saturating_add(trace->events_lost, jfr_amount(stored, JFR_LOST_SAMPLES));
		return NULL;
	case TOPIC_COLLECTION:
		return jfr_collections_learn(&translator->collections, stored);
	default:
		return NULL;
	}
}

static void find_topics(struct jfr_translator *translator)
{
	for (size_t i = 0; i < ARRAY_LENGTH(topics); i++) {
		const struct jfr_type *type =
			jfr_metadata_named(&translator->chunk->metadata, topics[i].name);
		if (type && (topics[i].topic != TOPIC_PROFILER_SETTING ||
			     translator->jvm.chunk_is_profilers))
			translator->plans.items[type->index].topic = topics[i].topic;
	}
}

// Counts the events, learns what others depend on, and queues those that may be wanted.
static struct symfold_error *survey(struct jfr_translator *translator)
{
	const struct jfr_chunk *chunk = translator->chunk;
	bool wants_records = event_sink_wants(translator->sink, EVENT_RECORD);
	struct cursor records = jfr_chunk_cursor(chunk, JFR_HEADER_BYTES);
	int64_t last_ticks = (int64_t)chunk->header.start_ticks;
	struct jfr_record record;
	for (size_t at = records.offset; jfr_next_record(&records, &record); at = records.offset) {
		if (record.type_id <= JFR_CHECKPOINT_ID)
			continue;
		const struct jfr_type *type = jfr_metadata_type(&chunk->metadata, record.type_id);
		if (!type || !type->is_event) {
			translator->unreadable_events++;
			continue;
		}
		translator->event_counts.items[type->index]++;
		struct queued_event queued = {start_ticks_of(record.payload), (uint32_t)at,
					      type->index};
		last_ticks = MAX_OF(last_ticks, queued.ticks);
		enum topic topic = translator->plans.items[type->index].topic;
		struct jfr_object stored;
		if (topic && read_event(record.payload, type, &stored))
			TRY(learn(translator, topic, &stored));
		if (wants_records || topic || type->field_of_role[JFR_STACK_TRACE])
			TRY(vector_push(&translator->queue, queued));
	}
	// The clock's stated rate can be a little off, which puts events past the chunk's end.
	int64_t last_ns = time_of_ticks(translator, last_ticks);
	translator->trace->duration_ns = MAX_OF(translator->trace->duration_ns, last_ns);
	return NULL;
}

static struct symfold_error *make_plans(struct jfr_translator *translator)
{
	TRY(jfr_samples_start_chunk(&translator->samples, translator->event_counts.items));
	VECTOR_FOR_EACH(type, &translator->chunk->metadata.types) {
		struct plan *plan = &translator->plans.items[type->index];
		if (!translator->event_counts.items[type->index])
			continue;
		translator->trace->events_total += translator->event_counts.items[type->index];
		plan->kinds =
			EVENT_BIT(EVENT_RECORD) | jfr_samples_kinds(&translator->samples, type);
		if (plan->topic == TOPIC_COLLECTION || plan->topic == TOPIC_PAUSE)
			plan->kinds |= EVENT_BIT(EVENT_GC);
		TRY(trace_add_type(translator->trace, (struct event_type){.name = type->name},
				   &plan->type));
	}
	return NULL;
}

// Decoding stacks is most of the work, and a view shows only one of a file's many events.
static bool needs_stack(const struct jfr_translator *translator, const struct jfr_type *type)
{
	const struct event_sink *sink = translator->sink;
	return (event_sink_wants(sink, EVENT_RECORD) &&
		event_sink_needs_stacks(sink, translator->plans.items[type->index].type)) ||
	       jfr_samples_need_stacks(&translator->samples, type);
}

// A stack is written after the events that have it, so the last events of a partial chunk
// lack theirs. Those are dropped.
static struct symfold_error *find_stack(struct jfr_translator *translator,
					const struct jfr_object *stored, struct event *event,
					bool *is_kept)
{
	struct jfr_stack stack;
	TRY(jfr_stacks_find(&translator->stacks, stored, &event->stack, &stack));
	*is_kept = !translator->chunk->is_partial || !stack.lacks_constants;
	translator->dropped_events += !*is_kept;
	translator->incomplete_stacks += *is_kept && stack.lacks_constants;
	translator->whole_stacks += stack.depth && !stack.is_truncated;
	translator->truncated_stacks += stack.is_truncated;
	return NULL;
}

static struct symfold_error *emit_record(struct jfr_translator *translator,
					 const struct jfr_object *stored, struct cursor payload,
					 struct event *event)
{
	const struct jfr_type *type = stored->type;
	TRY(jfr_samples_labels(&translator->samples, stored, &event->record.labels));
	event->kind = EVENT_RECORD;
	event->type = translator->plans.items[type->index].type;
	if (translator->sink->wants_fields) {
		field_list_clear(&translator->fields);
		jfr_list_fields(translator->chunk, type, payload, &translator->fields);
		TRY(field_list_finish(&translator->fields, &event->record));
	}
	return event_emit(translator->sink, event);
}

static struct symfold_error *emit(struct jfr_translator *translator,
				  const struct queued_event *queued)
{
	const struct jfr_type *type = &translator->chunk->metadata.types.items[queued->type];
	const struct plan *plan = &translator->plans.items[queued->type];
	struct cursor records = jfr_chunk_cursor(translator->chunk, queued->offset);
	struct jfr_record record;
	struct jfr_object stored;
	TRY(monitor_check(translator->trace->monitor));
	if (!jfr_next_record(&records, &record) || !read_event(record.payload, type, &stored)) {
		translator->unreadable_events++;
		return NULL;
	}
	struct event event = {.time_ns = time_of_ticks(translator, queued->ticks)};
	bool is_kept = true;
	if (translator->chunk->is_partial || needs_stack(translator, type))
		TRY(find_stack(translator, &stored, &event, &is_kept));
	if (!is_kept)
		return NULL;
	TRY(jfr_jvm_place(&translator->jvm, &stored, &event));
	if (event_sink_wants(translator->sink, EVENT_RECORD))
		TRY(emit_record(translator, &stored, record.payload, &event));
	if (plan->kinds & EVENT_BIT(EVENT_GC))
		return jfr_collections_emit(&translator->collections, &stored,
					    plan->topic == TOPIC_PAUSE, &event);
	return jfr_samples_emit(&translator->samples, &stored, &event);
}

static int compare_queued(const void *a_pointer, const void *b_pointer)
{
	const struct queued_event *a = a_pointer, *b = b_pointer;
	return COMPARE(a->ticks, b->ticks) ?: COMPARE(a->offset, b->offset);
}

static struct symfold_error *emit_queue(struct jfr_translator *translator)
{
	if (!translator->sink->takes_sums)
		vector_sort(&translator->queue, compare_queued);
	VECTOR_FOR_EACH(queued, &translator->queue) {
		if (translator->plans.items[queued->type].kinds & translator->sink->kinds)
			TRY(emit(translator, queued));
	}
	return NULL;
}

static struct symfold_error *list_stacked_types(struct jfr_translator *translator)
{
	const struct jfr_metadata *metadata = &translator->chunk->metadata;
	translator->stacked_types.count = 0;
	VECTOR_FOR_EACH(entry, &metadata->index_of_id.entries) {
		if (translator->plans.items[entry->value].kinds & translator->sink->kinds &&
		    needs_stack(translator, &metadata->types.items[entry->value]))
			TRY(vector_push(&translator->stacked_types, entry->key));
	}
	vector_sort(&translator->stacked_types, compare_u64);
	return NULL;
}

const u64_vector *jfr_translator_stacked_types(const struct jfr_translator *translator)
{
	return &translator->stacked_types;
}

struct symfold_error *jfr_translate_chunk(struct jfr_translator *translator,
					  struct jfr_stack_pool *pool)
{
	translator->chunk = translator->jvm.chunk = pool->chunk;
	size_t type_count = translator->chunk->metadata.types.count;
	translator->plans.count = translator->event_counts.count = translator->queue.count = 0;
	TRY(vector_resize(&translator->plans, type_count));
	TRY(vector_resize(&translator->event_counts, type_count));
	TRY(jfr_jvm_start_chunk(&translator->jvm));
	jfr_stacks_start_chunk(&translator->stacks, pool);
	jfr_collections_start_chunk(&translator->collections);
	place_chunk(translator);
	find_topics(translator);
	TRY(survey(translator));
	TRY(make_plans(translator));
	TRY(emit_queue(translator));
	return list_stacked_types(translator);
}

void jfr_translator_report(const struct jfr_translator *translator)
{
	struct trace *trace = translator->trace;
	if (translator->unreadable_events)
		trace_report_damage(trace,
				    "skipped events that the metadata does not describe: %" PRIu64,
				    translator->unreadable_events);
	if (translator->dropped_events)
		trace_report_damage(
			trace, "left out events whose stacks were in the missing part: %" PRIu64,
			translator->dropped_events);
	if (translator->incomplete_stacks)
		trace_report_damage(trace,
				    "events refer to a stack or a method that the file does not "
				    "define, so their frames lack names: %" PRIu64,
				    translator->incomplete_stacks);
	if (trace->buffers_lost)
		monitor_warn(
			trace->monitor,
			"%s: the recorder ran out of memory and lost events, so weights may be "
			"low; raise -XX:FlightRecorderOptions:memorysize",
			trace->name);
	if (translator->has_earlier_chunk)
		monitor_warn(
			trace->monitor,
			"%s: a later chunk starts before the first, so its earlier events have "
			"the time 0; join recordings oldest first, or name each of them",
			trace->name);
	double percent = 100.0 * (double)translator->truncated_stacks /
			 (double)MAX_OF(translator->whole_stacks + translator->truncated_stacks, 1);
	if (percent > TRUNCATED_PERCENT && event_sink_wants(translator->sink, EVENT_SAMPLE))
		monitor_note(trace->monitor,
			     "%s: %.0f%% of the stacks that were read are " TRUNCATED_FRAME_NAME
			     "; record with -XX:FlightRecorderOptions:stackdepth=1024",
			     trace->name, percent);
}
