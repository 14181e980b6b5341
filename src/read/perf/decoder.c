#include "read/perf/decoder.h"

#include <inttypes.h>
#include <stdio.h>

#include "read/perf/fields.h"
#include "read/perf/linux_threads.h"

void perf_decoder_deinit(struct perf_decoder *decoder)
{
	map_deinit(&decoder->names.uses);
	perf_stacks_deinit(&decoder->stacks);
	perf_moved_code_deinit(&decoder->moved_code);
	perf_switches_deinit(&decoder->switches);
	field_list_deinit(&decoder->fields);
	map_deinit(&decoder->counter_values);
}

struct symfold_error *perf_decoder_preview(struct perf_decoder *decoder, struct perf_record record)
{
	uint64_t cookie;
	struct bytes chain;
	if (record.type != PERF_CALLCHAIN_DEFERRED ||
	    !perf_parse_deferred_chain(record, &cookie, &chain))
		return NULL;
	return perf_stacks_keep_deferred(&decoder->stacks, cookie, chain);
}

bool perf_decoder_is_ready(const struct perf_decoder *decoder, const struct perf_record *record)
{
	const struct perf_attrs *attrs = &decoder->header->attrs;
	if (!attrs->defers_chains || record->type != PERF_SAMPLE)
		return true;
	const struct perf_attr *attr = perf_attrs_of_record(attrs, *record);
	struct perf_sample sample;
	return !attr || !perf_parse_sample(attr, record, &sample) ||
	       !perf_stacks_awaits_chain(&decoder->stacks, &sample);
}

static struct symfold_error *skip_damaged(struct perf_decoder *decoder, struct perf_record record,
					  const char *fault)
{
	trace_report_damage(decoder->trace,
			    "record %" PRIu64 " (type %" PRIu32 ", at %.3f ms) %s; it is left out",
			    decoder->trace->events_total, record.type,
			    (double)decoder->trace->duration_ns / 1e6, fault);
	return NULL;
}

static struct symfold_error *skip_short(struct perf_decoder *decoder, struct perf_record record)
{
	return skip_damaged(decoder, record, "is too short for its fields");
}

// A record with no time, or one that came too late to be sorted, takes the latest time.
static inline void start_event(struct perf_decoder *decoder, const struct perf_origin *origin,
			       struct event *event)
{
	struct trace *trace = decoder->trace;
	if (UNLIKELY(!trace->clock_origin_ns) && origin->time) {
		trace->clock_origin_ns = (int64_t)origin->time;
		uint64_t unix_ns = origin->time + decoder->header->wall_clock_offset_ns;
		if (decoder->header->knows_wall_clock && unix_ns <= INT64_MAX)
			trace->start_unix_ns = (int64_t)unix_ns;
	}
	int64_t time_ns = (int64_t)origin->time - trace->clock_origin_ns;
	trace->duration_ns = MAX_OF(trace->duration_ns, time_ns);
	event->time_ns = trace->duration_ns;
	event->action = ACTION_START;
	event->pid = origin->pid;
	event->tid = origin->tid;
	event->cpu = origin->cpu;
	event->in_kernel = false;
}

static inline struct symfold_error *give_sample(struct perf_decoder *decoder, struct event *event,
						const struct perf_attr *attr, uint64_t weight)
{
	event->kind = EVENT_SAMPLE;
	event->type = attr->type;
	event->sample = (struct sample_event){.weight = weight};
	return event_emit(decoder->sink, event);
}

// With leader sampling, each counter that moved makes a sample, weighted by its move.
static struct symfold_error *give_counters(struct perf_decoder *decoder, struct event *event,
					   const struct perf_sample *sample, bool per_thread)
{
	for (size_t at = 0; at < sample->counters.size; at += sample->counter_size) {
		uint64_t value = load_le64(sample->counters.data + at);
		uint64_t id = load_le64(sample->counters.data + at + sample->counter_id_offset);
		const struct perf_attr *attr = perf_attrs_find(&decoder->header->attrs, id);
		if (!attr)
			continue;
		uint64_t *last;
		TRY(map_slot(&decoder->counter_values, hash_pair(id, per_thread ? event->tid : 0),
			     &last));
		uint64_t move = value >= *last ? value - *last : value;
		*last = value;
		if (move)
			TRY(give_sample(decoder, event, attr, move));
	}
	return NULL;
}

static struct symfold_error *give_record(struct perf_decoder *decoder, struct event *event,
					 uint32_t type)
{
	event->kind = EVENT_RECORD;
	event->type = type;
	event->record = (struct record_event){0};
	if (decoder->sink->wants_fields)
		TRY(field_list_finish(&decoder->fields, &event->record));
	TRY(event_emit(decoder->sink, event));
	field_list_clear(&decoder->fields);
	return NULL;
}

static struct symfold_error *name_events(struct perf_decoder *decoder)
{
	struct perf_header *header = decoder->header;
	return perf_name_events(&decoder->names, &header->attrs, &header->tracepoints,
				decoder->trace);
}

static struct symfold_error *give_scheduling(struct perf_decoder *decoder, struct event event,
					     const struct perf_attr *attr,
					     const struct perf_tracepoint *tracepoint,
					     struct bytes payload)
{
	decoder->switches.whole_machine |= decoder->header->whole_machine;
	// Without a chain, a stack is only the scheduler's own address.
	if (!(attr->sample_type & (PERF_HAS_CALLCHAIN | PERF_HAS_STACK_USER)))
		event.stack = (struct event_stack){0};
	if (decoder->header->omits_switch_records)
		return perf_switches_infer(&decoder->switches, attr->samples_departures, &event,
					   decoder->sink);
	if (decoder->header->attrs.records_switches)
		TRY(perf_switches_note_running(&decoder->switches, &event, decoder->sink));
	if (tracepoint && attr->sample_type & PERF_HAS_RAW)
		return perf_switches_take_tracepoint(&decoder->switches, tracepoint, payload,
						     &event, decoder->sink);
	return attr->samples_departures ? perf_switches_take_stack(&event, decoder->sink) : NULL;
}

static struct symfold_error *take_sample(struct perf_decoder *decoder,
					 const struct perf_record *record,
					 const struct perf_attr *attr)
{
	// No sooner than this, because in a pipe the names follow the events.
	if (UNLIKELY(decoder->names.named_count < decoder->header->attrs.list.count))
		TRY(name_events(decoder));
	struct perf_sample sample;
	if (!perf_parse_sample(attr, record, &sample) ||
	    (attr->measures_waits && attr->sample_type & PERF_HAS_RAW &&
	     !perf_unpack_wait(&sample)))
		return skip_short(decoder, *record);
	decoder->saw_sample = true;

	struct event_sink *sink = decoder->sink;
	struct event event;
	start_event(decoder, &sample.origin, &event);
	event.type = attr->type;
	event.in_kernel = sample.mode == PERF_MODE_KERNEL;
	TRY(perf_stacks_build(&decoder->stacks, attr, &sample, decoder->trace->architecture,
			      &event.stack));
	const struct perf_tracepoint *tracepoint =
		attr->tracepoint == NO_ID
			? NULL
			: &decoder->header->tracepoints.list.items[attr->tracepoint];
	if (event_sink_wants(sink, EVENT_RECORD)) {
		if (sink->wants_fields)
			perf_list_sample_fields(&decoder->fields, &sample, tracepoint);
		TRY(give_record(decoder, &event, attr->type));
	}
	if (UNLIKELY(attr->measures_waits)) {
		if (!sample.ip) // the stack could not be read
			event.stack = (struct event_stack){0};
		struct wait_event wait = {.length_ns = sample.period,
					  .is_total = !sample.origin.time};
		return perf_give_wait(wait, &event, sink);
	}
	if (sink->kinds & PERF_SCHEDULING_KINDS)
		TRY(give_scheduling(decoder, event, attr, tracepoint, sample.raw));
	return sample.counters.size ? give_counters(decoder, &event, &sample, attr->inherit)
				    : give_sample(decoder, &event, attr, sample.period);
}

static struct symfold_error *take_map(struct perf_decoder *decoder, struct perf_record record,
				      bool synthesized, struct event *event)
{
	struct perf_map map;
	if (!perf_parse_map(record, &map))
		return skip_short(decoder, record);
	decoder->maps_timed_out |= record.misc & PERF_MISC_MAPS_TIMED_OUT;
	event->kind = EVENT_IMAGE;
	event->in_kernel = map.mode == PERF_MODE_KERNEL;
	TRY(perf_modules_map(&decoder->header->modules, &map, &event->image));
	if (event->image.module == NO_ID || !event->image.size)
		return NULL;
	TRY(event_emit(decoder->sink, event));
	return perf_moved_code_take(&decoder->moved_code, decoder->trace, *event, synthesized,
				    decoder->sink);
}

static struct symfold_error *take_task(struct perf_decoder *decoder, struct perf_record record,
				       bool synthesized, struct event *event)
{
	struct perf_task task;
	if (!perf_parse_task(record, &task))
		return skip_short(decoder, record);
	if (record.type == PERF_FORK && event->action == ACTION_RUNDOWN)
		return NULL; // it would start a second lifetime
	event->action = record.type == PERF_FORK   ? ACTION_START
			: record.type == PERF_EXIT ? ACTION_END
						   : ACTION_RENAME;
	// The totals of --off-cpu come last, and still need the process and its mappings.
	bool keeps_process = record.type == PERF_EXIT && decoder->trace->measures_waits;
	if (record.type != PERF_COMM && task.pid == task.tid && !keeps_process) {
		// perf lists all the maps of a process that was already running.
		bool copies = !synthesized && !(record.misc & PERF_MISC_FORK_SYNTHESIZED);
		if (record.type == PERF_FORK)
			TRY(perf_moved_code_start_process(&decoder->moved_code, task.pid,
							  copies ? task.parent_pid : NO_ID));
		event->kind = EVENT_PROCESS;
		event->process =
			(struct process_event){.parent_pid = task.parent_pid, .forked = copies};
		TRY(event_emit(decoder->sink, event));
	}
	if (record.type == PERF_COMM && record.misc & PERF_MISC_COMM_EXEC)
		TRY(perf_moved_code_start_process(&decoder->moved_code, task.pid, NO_ID));
	event->kind = EVENT_THREAD;
	event->thread = linux_threads_event(task.name, task.parent_tid);
	return event_emit(decoder->sink, event);
}

static struct symfold_error *take_kernel_symbol(struct perf_decoder *decoder,
						struct perf_record record, struct event *event)
{
	struct perf_kernel_symbol symbol;
	if (!perf_parse_kernel_symbol(record, &symbol))
		return skip_short(decoder, record);
	event->kind = EVENT_METHOD;
	// See unwound.h.
	event->in_kernel = (record.misc & PERF_MODE_MASK) != PERF_MODE_USER;
	event->action = symbol.removed ? ACTION_END : event->action;
	event->method = (struct method_event){
		.start = symbol.start, .size = symbol.size, .name = symbol.name};
	struct module module = {.kind = MODULE_KERNEL,
				.name = symbol.is_bpf ? "[bpf]" : "[kernel.trampolines]"};
	if (!event->in_kernel)
		module = module_of_anonymous_code(event->pid);
	TRY(trace_add_module(decoder->trace, module, &event->method.module));
	return symbol.size ? event_emit(decoder->sink, event) : NULL;
}

static struct symfold_error *take_loss(struct perf_decoder *decoder, struct perf_record record,
				       bool synthesized)
{
	uint64_t count;
	if (!perf_parse_loss(record, &count))
		return skip_short(decoder, record);
	if (record.misc & PERF_MISC_LOST_TO_FILTER)
		return NULL;
	uint64_t *sum = record.type == PERF_LOST ? &decoder->lost_records
			: synthesized		 ? &decoder->lost_in_summary
						 : &decoder->lost_samples;
	*sum = saturating_add(*sum, count);
	// The summary that perf writes at its exit repeats the LOST records.
	decoder->trace->events_lost = saturating_add(
		decoder->lost_samples, MAX_OF(decoder->lost_records, decoder->lost_in_summary));
	return NULL;
}

static struct symfold_error *list_record(struct perf_decoder *decoder, struct perf_record record,
					 struct event event)
{
	uint32_t *type_plus_one = &decoder->record_types_plus_one[record.type];
	if (!*type_plus_one) {
		char number[32];
		snprintf(number, sizeof(number), "RECORD_%" PRIu32, record.type);
		struct event_type type = {.name = perf_record_name(record.type) ?: number};
		TRY(trace_add_type(decoder->trace, type, type_plus_one));
		++*type_plus_one;
	}
	if (decoder->sink->wants_fields)
		perf_list_record_fields(&decoder->fields, record);
	return give_record(decoder, &event, *type_plus_one - 1);
}

// The trailer names the thread that caused the record, or none; the body names its subject.
static void take_subject(struct perf_record record, struct event *event)
{
	bool has_parents = record.type == PERF_FORK || record.type == PERF_EXIT;
	bool has_subject = has_parents || record.type == PERF_COMM || record.type == PERF_MMAP ||
			   record.type == PERF_MMAP2;
	size_t tid_offset = has_parents ? 8 : 4;
	if (has_subject && record.body.size >= tid_offset + 4) {
		event->pid = load_le32(record.body.data);
		event->tid = load_le32(record.body.data + tid_offset);
	}
}

static struct symfold_error *take_other(struct perf_decoder *decoder, struct perf_record record,
					const struct perf_attr *attr)
{
	struct perf_origin origin;
	if (!perf_take_trailer(attr, &record, &origin))
		return skip_short(decoder, record);
	struct event event = {0};
	// simpleperf dates a mapping of JIT code by its compilation, which may be hours before.
	bool may_predate = decoder->header->is_simpleperf && record.type == PERF_MMAP2 &&
			   !decoder->trace->clock_origin_ns;
	struct perf_origin shown = origin;
	shown.time = may_predate ? 0 : origin.time;
	start_event(decoder, &shown, &event);
	take_subject(record, &event);
	if (event_sink_wants(decoder->sink, EVENT_RECORD))
		TRY(list_record(decoder, record, event));

	bool synthesized = !origin.time && attr->has_trailer && attr->sample_type & PERF_HAS_TIME;
	if (synthesized && decoder->saw_sample)
		event.action = ACTION_RUNDOWN; // perf record --tail-synthesize
	switch (record.type) {
	case PERF_MMAP:
	case PERF_MMAP2:
		return take_map(decoder, record, synthesized, &event);
	case PERF_COMM:
	case PERF_FORK:
	case PERF_EXIT:
		return take_task(decoder, record, synthesized, &event);
	case PERF_KSYMBOL:
		return take_kernel_symbol(decoder, record, &event);
	case PERF_LOST:
	case PERF_LOST_SAMPLES:
		return take_loss(decoder, record, synthesized);
	case PERF_SWITCH:
	case PERF_SWITCH_CPU_WIDE:
		decoder->switches.whole_machine |= decoder->header->whole_machine;
		return perf_switches_take_record(&decoder->switches, record, &event, decoder->sink);
	case PERF_CALLCHAIN_DEFERRED:
		if (record.body.size >= 8)
			perf_stacks_drop_deferred(&decoder->stacks, load_le64(record.body.data));
		return NULL;
	default:
		return NULL;
	}
}

struct symfold_error *perf_decoder_take(struct perf_decoder *decoder,
					const struct perf_record *record)
{
	decoder->trace->events_total++;
	const struct perf_attr *attr = perf_attrs_of_record(&decoder->header->attrs, *record);
	if (!attr || record->type >= PERF_HEADER_ATTR)
		return skip_damaged(decoder, *record, "belongs to no recorded event");
	return record->type == PERF_SAMPLE ? take_sample(decoder, record, attr)
					   : take_other(decoder, *record, attr);
}

struct symfold_error *perf_decoder_finish(struct perf_decoder *decoder)
{
	if (decoder->maps_timed_out)
		monitor_warn(decoder->trace->monitor,
			     "%s: perf gave up reading a process's mappings, so some code is in no "
			     "module; record with a larger --proc-map-timeout",
			     decoder->trace->name);
	return name_events(decoder);
}
