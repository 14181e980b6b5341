#include "read/etl/translator.h"

#include "read/clr/clr.h"
#include "read/etl/merge.h"
#include "read/etl/sample_sums.h"

enum { SAMPLE_IN_DPC = 0x1, SAMPLE_IN_ISR = 0x2 };
enum { READY_FLAGS_OFFSET = 6, READY_FROM_DPC = 0x1 };
enum { MEM_COMMIT = 0x1000, MEM_RESERVE = 0x2000, MEM_DECOMMIT = 0x4000, MEM_RELEASE = 0x8000 };

struct translator {
	struct etl_survey *survey;
	struct trace *trace;
	struct event_sink *sink;
	struct sample_sums sums;
	struct clr_decoder *runtime;
	struct field_list fields;
	struct map running; // CPU to tid, by the last switch
	int64_t time_ns;
	bool saw_sample, lacks_keys;

	// The record at hand. Its handler first says whose it is.
	const struct etl_record *record;
	struct event event;
	uint32_t stack_tid;
	bool stack_sought;
	u64_vector mended; // a sample's stack, if its leaf had to be added
};

static void translator_deinit(struct translator *translator)
{
	clr_decoder_destroy(translator->runtime);
	sample_sums_deinit(&translator->sums);
	field_list_deinit(&translator->fields);
	map_deinit(&translator->running);
	vector_deinit(&translator->mended);
}

static struct symfold_error *report_short(struct translator *translator, const char *what)
{
	trace_report_damage(translator->trace, "the %s event at %.3f ms is malformed", what,
			    (double)translator->time_ns / 1e6);
	return NULL;
}

static void belongs_to(struct translator *translator, uint32_t tid)
{
	translator->event.tid = translator->stack_tid = tid;
	translator->event.pid = etl_tasks_pid(&translator->survey->tasks, tid);
}

static struct symfold_error *find_stack(struct translator *translator)
{
	if (translator->stack_sought)
		return NULL;
	translator->stack_sought = true;
	struct stack_ids ids;
	TRY(etl_stacks_find(&translator->survey->stacks, translator->record, translator->stack_tid,
			    &ids));
	return etl_stacks_join(&translator->survey->stacks, ids, &translator->event.stack);
}

static struct symfold_error *emit_with_stack(struct translator *translator, enum event_kind kind)
{
	if (!event_sink_wants(translator->sink, kind))
		return NULL;
	translator->event.kind = kind;
	TRY(find_stack(translator));
	return translator->sink->consume(translator->sink, &translator->event);
}

// Whether a stack has the half that its sample was taken in. A key that is never defined, or a
// lost record, leaves only the other half or none.
static bool has_leaf(const struct translator *translator, struct stack_ids ids, bool in_kernel)
{
	if (!in_kernel || ids.kernel)
		return in_kernel || ids.user;
	// Windows 7 logs both halves as one.
	return ids.user &&
	       translator->survey->stacks.fragments.items.items[ids.user - 1].kernel_depth;
}

// Windows reuses keys. Where some definitions are missing, a key can get that of a later stack,
// which shows in a leaf that is not the sample's.
static bool is_anothers(const struct translator *translator, struct stack_ids ids, uint64_t address)
{
	const struct fragments *fragments = &translator->survey->stacks.fragments;
	return translator->lacks_keys &&
	       fragments->items.items[(ids.kernel ?: ids.user) - 1].addresses[0] != address;
}

// Puts the sample's own address beneath what is left of its stack.
static struct symfold_error *add_leaf(struct translator *translator, uint64_t address,
				      bool in_kernel)
{
	struct event_stack *stack = &translator->event.stack;
	translator->mended.count = 0;
	TRY(vector_push(&translator->mended, address));
	if (in_kernel)
		TRY(vector_append(&translator->mended, stack->addresses, stack->depth));
	*stack = (struct event_stack){.addresses = translator->mended.items,
				      .depth = (uint32_t)translator->mended.count,
				      .kernel_depth = in_kernel,
				      .user_returns = true};
	return NULL;
}

static struct symfold_error *translate_sample(struct translator *translator,
					      const struct etl_record *record)
{
	struct cursor cursor = cursor_over(record->payload);
	bool timer = record->code == ETL_TIMER_SAMPLE;
	uint64_t address = cursor_pointer(&cursor, record->pointer_size);
	uint32_t tid = cursor_le32(&cursor);
	uint16_t count_or_source = cursor_le16(&cursor);
	if (cursor_failed(&cursor))
		return report_short(translator, "sample");
	uint8_t flags = timer ? cursor_u8(&cursor) : 0;
	belongs_to(translator, tid);
	if (!event_sink_wants(translator->sink, EVENT_SAMPLE))
		return NULL;

	const struct etl_sampler *sampler;
	// The timer comes first among the sampled types, which makes it the default.
	if (UNLIKELY(!translator->saw_sample))
		TRY(etl_samplers_find(&translator->survey->samplers, ETL_TIMER_SOURCE, &sampler));
	translator->saw_sample = true;
	TRY(etl_samplers_find(&translator->survey->samplers,
			      timer ? ETL_TIMER_SOURCE : count_or_source, &sampler));
	struct event *event = &translator->event;
	event->type = sampler->type;
	event->sample = (struct sample_event){
		.weight = sampler->weight * (timer ? MAX_OF(count_or_source, 1) : 1),
		.idle = !tid && !(flags & (SAMPLE_IN_DPC | SAMPLE_IN_ISR)),
	};
	struct stack_ids ids;
	TRY(etl_stacks_find(&translator->survey->stacks, record, tid, &ids));
	bool in_kernel = address >= translator->survey->images.kernel_start;
	bool is_whole = has_leaf(translator, ids, in_kernel);
	if (is_whole && is_anothers(translator, ids, address)) {
		ids = (struct stack_ids){0};
		is_whole = false;
	}
	if (is_whole && translator->sink->takes_sums && !event->sample.idle)
		return sample_sums_add(&translator->sums, event, ids);
	translator->stack_sought = true;
	TRY(etl_stacks_join(&translator->survey->stacks, ids, &event->stack));
	if (!is_whole)
		TRY(add_leaf(translator, address, in_kernel));
	return emit_with_stack(translator, EVENT_SAMPLE);
}

static struct symfold_error *translate_switch(struct translator *translator,
					      const struct etl_record *record)
{
	struct switch_event *change = &translator->event.context_switch;
	if (!etl_switch_parse(record, change))
		return report_short(translator, "context switch");
	belongs_to(translator, change->new_tid);
	change->new_pid = translator->event.pid;
	change->old_pid = etl_tasks_pid(&translator->survey->tasks, change->old_tid);
	TRY(map_set(&translator->running, record->cpu, change->new_tid));
	return emit_with_stack(translator, EVENT_SWITCH);
}

static struct symfold_error *translate_wakeup(struct translator *translator,
					      const struct etl_record *record)
{
	if (record->payload.size < 4)
		return report_short(translator, "ReadyThread");
	bool from_dpc = record->payload.size > READY_FLAGS_OFFSET &&
			record->payload.data[READY_FLAGS_OFFSET] & READY_FROM_DPC;
	translator->event.wakeup = (struct wakeup_event){
		.woken_tid = load_le32(record->payload.data),
		.waker = from_dpc ? WAKER_INTERRUPT : WAKER_THREAD,
	};
	return emit_with_stack(translator, EVENT_WAKEUP);
}

static struct symfold_error *translate_memory(struct translator *translator,
					      const struct etl_record *record)
{
	struct cursor cursor = cursor_over(record->payload);
	struct memory_event *memory = &translator->event.memory;
	memory->start = cursor_pointer(&cursor, record->pointer_size);
	memory->size = cursor_pointer(&cursor, record->pointer_size);
	memory->owner_pid = cursor_le32(&cursor);
	uint32_t flags = cursor_le32(&cursor);
	if (cursor_failed(&cursor) || memory->size > UINT64_MAX - memory->start)
		return report_short(translator, "virtual memory");
	if (record->code == ETL_VIRTUAL_ALLOC)
		memory->changes = (flags & MEM_RESERVE ? MEMORY_RESERVE : 0) |
				  (flags & MEM_COMMIT ? MEMORY_COMMIT : 0);
	else
		memory->changes = (flags & MEM_DECOMMIT ? MEMORY_DECOMMIT : 0) |
				  (flags & MEM_RELEASE ? MEMORY_RELEASE : 0);
	if (translator->event.pid == NO_ID)
		translator->event.pid = memory->owner_pid;
	return emit_with_stack(translator, EVENT_MEMORY);
}

// The thread that logged a record counts as its own only within the same process.
static void drop_foreign_thread(struct translator *translator)
{
	if (translator->event.pid != translator->record->pid)
		translator->event.tid = NO_ID;
}

static struct symfold_error *translate_task(struct translator *translator,
					    const struct etl_record *record)
{
	struct event *event = &translator->event;
	SCOPED(error_destroy)
	struct symfold_error *err = etl_tasks_translate(&translator->survey->tasks, record, event);
	if (err)
		return error_is_fatal(err) ? TAKE(err)
					   : report_short(translator, "process or thread");
	if (event->kind == EVENT_PROCESS)
		drop_foreign_thread(translator);
	if (record->code == ETL_PROCESS_START)
		clr_decoder_forget_process(translator->runtime, event->pid);
	// The stack of a start is its creator's, and means nothing in another process.
	translator->stack_sought = event->pid != record->pid;
	return event_emit(translator->sink, event);
}

static struct symfold_error *translate_image(struct translator *translator,
					     const struct etl_record *record)
{
	if (!etl_images_translate(&translator->survey->images, record, &translator->event))
		return report_short(translator, "image");
	drop_foreign_thread(translator);
	translator->stack_sought = translator->event.pid != record->pid;
	return event_emit(translator->sink, &translator->event);
}

static bool is_runtime(const struct etl_record *record)
{
	return etl_record_source(record) == ETL_CLR || etl_record_source(record) == ETL_CLR_RUNDOWN;
}

static struct clr_record runtime_record(const struct etl_record *record)
{
	return (struct clr_record){
		.provider = etl_record_source(record) == ETL_CLR ? CLR_RUNTIME : CLR_RUNDOWN,
		.id = etl_record_number(record),
		.version = record->version,
		.pointer_size = record->pointer_size,
		.payload = record->payload,
	};
}

static struct symfold_error *translate_runtime(struct translator *translator,
					       const struct etl_record *record)
{
	struct clr_record runtime = runtime_record(record);
	if (!clr_decoder_wants(translator->runtime, runtime.provider, runtime.id))
		return NULL;
	TRY(find_stack(translator));
	return clr_decode(translator->runtime, &runtime, &translator->event);
}

static struct symfold_error *translate_payload(struct translator *translator,
					       const struct etl_record *record)
{
	switch (record->code) {
	case ETL_TIMER_SAMPLE:
	case ETL_COUNTER_SAMPLE:
		return translate_sample(translator, record);
	case ETL_SWITCH:
		return translate_switch(translator, record);
	default:
		break;
	}
	if (etl_record_source(record) == ETL_STACK_WALK ||
	    etl_record_source(record) == ETL_IMAGE_ID) {
		// These share the time of the record that they describe, but not its stack.
		translator->stack_sought = true;
		return NULL;
	}
	// A record that names no thread is the doing of whichever runs on its CPU.
	if (record->tid == NO_ID)
		belongs_to(translator, map_find_id(&translator->running, record->cpu));
	if (record->code == ETL_READY_THREAD)
		return translate_wakeup(translator, record);
	if (record->code == ETL_VIRTUAL_ALLOC || record->code == ETL_VIRTUAL_FREE)
		return translate_memory(translator, record);
	if (etl_is_task(record))
		return translate_task(translator, record);
	if (etl_is_image(record))
		return translate_image(translator, record);
	if (etl_is_interval(record))
		return etl_samplers_translate(&translator->survey->samplers, record);
	return is_runtime(record) ? translate_runtime(translator, record) : NULL;
}

static struct symfold_error *emit_record(struct translator *translator,
					 const struct etl_record *record)
{
	const struct etl_kind *kind;
	TRY(etl_catalog_find(&translator->survey->catalog, record, &kind));
	translator->event.type = kind->type;
	translator->event.in_kernel = false;
	translator->event.record = (struct record_event){0};
	if (translator->sink->wants_fields) {
		field_list_clear(&translator->fields);
		struct clr_record runtime = runtime_record(record);
		if (is_runtime(record))
			clr_add_fields(&runtime, &translator->fields);
		else
			schema_decode(&kind->schema, record->payload, record->pointer_size,
				      &translator->fields);
		TRY(field_list_finish(&translator->fields, &translator->event.record));
	}
	return emit_with_stack(translator, EVENT_RECORD);
}

// A sink that wants samples and gets none is told what there is instead.
static bool lacks_samples(const struct translator *translator)
{
	return !translator->saw_sample && event_sink_wants(translator->sink, EVENT_SAMPLE) &&
	       !event_sink_wants(translator->sink, EVENT_RECORD);
}

static struct symfold_error *translate_record(void *context, const struct etl_record *record)
{
	struct translator *translator = context;
	int64_t time_ns = etl_clock_ns(&translator->survey->session->clock, record->ticks);
	translator->time_ns = MAX_OF(translator->time_ns, time_ns);
	translator->record = record;
	translator->stack_tid = record->tid;
	translator->stack_sought = false;
	// Member by member, since clearing the payload too is slow and each handler sets it.
	struct event *event = &translator->event;
	event->action = ACTION_START;
	event->time_ns = translator->time_ns;
	event->pid = record->pid;
	event->tid = record->tid;
	event->cpu = record->cpu;
	event->in_kernel = false;
	event->stack = (struct event_stack){0};
	TRY(translate_payload(translator, record));
	if (lacks_samples(translator))
		TRY(etl_catalog_count(&translator->survey->catalog, record));
	return event_sink_wants(translator->sink, EVENT_RECORD) && !record->synthetic
		       ? emit_record(translator, record)
		       : NULL;
}

struct symfold_error *etl_translate(struct etl_survey *survey)
{
	SCOPED_VALUE(translator_deinit)
	struct translator translator = {
		.survey = survey, .trace = survey->session->trace, .sink = survey->sink};
	translator.lacks_keys = fragments_undefined_keys(&survey->stacks.fragments);
	if (survey->sink->takes_sums) {
		translator.sums =
			(struct sample_sums){.next = survey->sink, .stacks = &survey->stacks};
		TRY(sample_sums_init(&translator.sums, survey->session->jobs));
		translator.sink = &translator.sums.sink;
	}
	TRY(clr_decoder_create(translator.trace, translator.sink, &translator.runtime));
	VECTOR_FOR_EACH(process, &survey->tasks.initial)
		TRY(event_emit(translator.sink, process));

	struct etl_pass pass = {
		.stage = "reading", .visit = translate_record, .context = &translator};
	if (!event_sink_wants(translator.sink, EVENT_RECORD)) {
		pass.selection.skip_from = ETL_CODE(ETL_STACK_WALK, 0);
		pass.selection.skip_to = ETL_CODE(ETL_STACK_WALK + 1, 0);
	}
	TRY(etl_merge(survey->session, &pass));
	TRY(sample_sums_flush(&translator.sums));
	return lacks_samples(&translator) ? etl_catalog_add_counted(&survey->catalog) : NULL;
}
