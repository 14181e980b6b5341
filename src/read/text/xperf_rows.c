#include "read/text/xperf_rows.h"

#include "base/text.h"
#include "read/etl/log_header.h"

void xperf_rows_deinit(struct xperf_rows *rows)
{
	map_deinit(&rows->named_pids);
	map_deinit(&rows->frame_of_hash);
	vector_deinit(&rows->mended);
	field_list_deinit(&rows->fields);
}

static struct symfold_error *reject(struct xperf_rows *rows)
{
	rows->malformed = true;
	return NULL;
}

static bool is_unknown(struct bytes name)
{
	return !name.size || bytes_is(name, "\"Unknown\"");
}

static struct symfold_error *add_module(struct xperf_rows *rows, struct bytes path,
					uint64_t address, uint32_t *out)
{
	struct module module = {.kind = address >= rows->kernel_start ? MODULE_KERNEL
								      : MODULE_NATIVE};
	TRY(trace_keep_text(rows->trace, path, &module.path));
	TRY(trace_keep_text(rows->trace, text_base_name(path), &module.name));
	return trace_add_module(rows->trace, module, out);
}

struct symfold_error *xperf_rows_frame(struct xperf_rows *rows, struct xperf_frame written,
				       uint32_t *out)
{
	struct named_frame frame = {.module = NO_ID, .offset = written.address};
	struct bytes function = written.text;
	uint64_t hash = hash_bytes(function, frame.offset);
	*out = map_find_id(&rows->frame_of_hash, hash);
	if (*out != NO_ID)
		return NULL;

	struct bytes image = text_split(&function, '!');
	if (!is_unknown(image))
		TRY(add_module(rows, xperf_unquote(image), frame.offset, &frame.module));
	if (!is_unknown(function) && !bytes_is(function, "?") && !bytes_starts_with(function, "0x"))
		TRY(string_pool_intern(&rows->trace->strings, function, &frame.function));
	TRY(trace_add_frame(rows->trace, frame, out));
	return map_set(&rows->frame_of_hash, hash, *out);
}

// Any row names its process, so a dump without P- rows still has names.
static struct symfold_error *learn_process(struct xperf_rows *rows, struct bytes field,
					   int64_t time_ns, bool announces, uint32_t *pid_out)
{
	struct event event = {.kind = EVENT_PROCESS,
			      .action = ACTION_RUNDOWN,
			      .time_ns = time_ns,
			      .tid = NO_ID,
			      .cpu = NO_ID,
			      .process.parent_pid = NO_ID};
	*pid_out = event.pid = xperf_process(field, &event.process.name);
	if (event.pid == NO_ID || is_unknown(event.process.name) ||
	    map_find(&rows->named_pids, event.pid))
		return NULL;
	TRY(map_set(&rows->named_pids, event.pid, true));
	return announces ? event_emit(rows->sink, &event) : NULL;
}

// A sample's own address is its leaf, also if the half of the stack that it was in is missing.
static struct symfold_error *add_missing_leaf(struct xperf_rows *rows, const struct xperf_row *row,
					      struct event_stack *stack)
{
	struct xperf_frame leaf = {.text = xperf_field(row, XPERF_FRAME)};
	if (!text_parse_hex(xperf_field(row, XPERF_ADDRESS), &leaf.address))
		leaf.address = 0;
	if (stack->depth &&
	    (leaf.address < rows->kernel_start ||
	     rows->trace->frames.items[stack->named_frames[0]].offset >= rows->kernel_start))
		return NULL;
	uint32_t frame;
	TRY(xperf_rows_frame(rows, leaf, &frame));
	rows->mended.count = 0;
	TRY(vector_push(&rows->mended, frame));
	TRY(vector_append(&rows->mended, stack->named_frames, stack->depth));
	*stack = (struct event_stack){.named_frames = rows->mended.items,
				      .depth = (uint32_t)rows->mended.count};
	return NULL;
}

static struct symfold_error *take_sample(struct xperf_rows *rows, const struct xperf_row *row,
					 struct event *event)
{
	if (event->tid == NO_ID || row->field_count < row->layout->column_count)
		return reject(rows);
	if (!rows->timer_plus_one) {
		struct event_type timer = {
			.name = "Timer", .quantity = QUANTITY_CPU_TIME, .sampled = true};
		TRY(trace_add_type(rows->trace, timer, &rows->timer_plus_one));
		rows->timer_plus_one++;
	}
	uint32_t count = xperf_id(row, XPERF_COUNT);
	struct event sample = *event;
	sample.kind = EVENT_SAMPLE;
	sample.type = rows->timer_plus_one - 1;
	sample.sample = (struct sample_event){
		.weight = (rows->interval_ns ?: ETL_DEFAULT_TIMER_NS) *
			  (count && count <= UINT16_MAX ? count : 1),
		.idle = !event->tid,
	};
	if (!rows->sink->ignores_stacks)
		TRY(add_missing_leaf(rows, row, &sample.stack));
	return event_emit(rows->sink, &sample);
}

static struct symfold_error *take_interval(struct xperf_rows *rows, const struct xperf_row *row,
					   struct event *event)
{
	struct bytes source = xperf_field(row, XPERF_SOURCE);
	uint32_t interval = xperf_id(row, XPERF_NEW_INTERVAL);
	if (interval != NO_ID &&
	    (!source.size || bytes_is(source, "0") || bytes_is(xperf_unquote(source), "Timer")))
		rows->interval_ns = (uint64_t)interval * ETL_NS_PER_TIMER_UNIT;
	return NULL;
}

static struct symfold_error *take_switch(struct xperf_rows *rows, const struct xperf_row *row,
					 struct event *event)
{
	struct bytes state = xperf_field(row, XPERF_OLD_STATE),
		     reason = xperf_field(row, XPERF_WAIT_REASON);
	struct switch_event *change = &event->context_switch;
	event->kind = EVENT_SWITCH;
	*change = (struct switch_event){
		.old_tid = xperf_id(row, XPERF_OLD_TID),
		.new_tid = event->tid,
		.new_pid = event->pid,
		.still_runnable = bytes_ends_with(state, "Ready") || bytes_is(state, "Running") ||
				  bytes_is(state, "Standby"),
		.may_have_exited = bytes_is(state, "Terminated"),
		.sees_every_thread = true,
		.stack_is_new_threads = true,
	};
	if (change->old_tid == NO_ID || change->new_tid == NO_ID || event->cpu == NO_ID)
		return reject(rows);
	TRY(learn_process(rows, xperf_field(row, XPERF_OLD_PROCESS), event->time_ns, true,
			  &change->old_pid));
	TRY(trace_keep_text(rows->trace, reason.size ? reason : BYTES_LITERAL("Unknown"),
			    &change->reason));
	return event_emit(rows->sink, event);
}

static struct symfold_error *take_wakeup(struct xperf_rows *rows, const struct xperf_row *row,
					 struct event *event)
{
	event->kind = EVENT_WAKEUP;
	struct bytes in_dpc = xperf_field(row, XPERF_IN_DPC);
	event->wakeup = (struct wakeup_event){
		.woken_tid = xperf_id(row, XPERF_WOKEN_TID),
		.waker = in_dpc.size && !bytes_is(in_dpc, "0") ? WAKER_INTERRUPT : WAKER_THREAD,
	};
	return event->wakeup.woken_tid == NO_ID ? reject(rows) : event_emit(rows->sink, event);
}

static struct symfold_error *take_process(struct xperf_rows *rows, const struct xperf_row *row,
					  struct event *event)
{
	event->kind = EVENT_PROCESS;
	event->process = (struct process_event){
		.command_line = xperf_unquote(xperf_field(row, XPERF_COMMAND_LINE)),
		.parent_pid = xperf_id(row, XPERF_PARENT_PID),
	};
	if (xperf_process(xperf_field(row, XPERF_PROCESS), &event->process.name) == NO_ID)
		return reject(rows);
	return event_emit(rows->sink, event);
}

static struct symfold_error *take_thread(struct xperf_rows *rows, const struct xperf_row *row,
					 struct event *event)
{
	event->kind = EVENT_THREAD;
	event->thread =
		(struct thread_event){xperf_unquote(xperf_field(row, XPERF_THREAD_NAME)), NO_ID};
	return event->tid == NO_ID || event->pid == NO_ID ? reject(rows)
							  : event_emit(rows->sink, event);
}

static bool parse_range(const struct xperf_row *row, uint64_t *start, uint64_t *size)
{
	uint64_t end;
	if (!text_parse_hex(xperf_field(row, XPERF_BASE), start) ||
	    !text_parse_hex(xperf_field(row, XPERF_END), &end) || end < *start)
		return false;
	*size = end - *start;
	return true;
}

static struct symfold_error *take_image(struct xperf_rows *rows, const struct xperf_row *row,
					struct event *event)
{
	struct image_event *image = &event->image;
	*image = (struct image_event){0};
	if (!parse_range(row, &image->start, &image->size) || !image->size)
		return reject(rows);
	event->kind = EVENT_IMAGE;
	event->in_kernel = image->start >= rows->kernel_start;
	TRY(add_module(rows, xperf_unquote(xperf_field(row, XPERF_FILE_NAME)), image->start,
		       &image->module));
	return event_emit(rows->sink, event);
}

static struct symfold_error *take_memory(struct xperf_rows *rows, const struct xperf_row *row,
					 struct event *event)
{
	static const struct {
		const char *word;
		enum memory_change change;
	} words[] = {{"RESERVE", MEMORY_RESERVE},
		     {"COMMIT", MEMORY_COMMIT},
		     {"DECOMMIT", MEMORY_DECOMMIT},
		     {"RELEASE", MEMORY_RELEASE}};
	event->kind = EVENT_MEMORY;
	event->memory = (struct memory_event){.owner_pid = event->pid};
	if (!parse_range(row, &event->memory.start, &event->memory.size))
		return reject(rows);
	for (struct bytes rest = xperf_unquote(xperf_field(row, XPERF_FLAGS)); rest.size;) {
		struct bytes word = text_split(&rest, ' ');
		for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
			event->memory.changes |=
				bytes_is(word, words[i].word) ? words[i].change : 0;
	}
	return event->pid == NO_ID ? NULL : event_emit(rows->sink, event);
}

static const struct xperf_meaning {
	const char *name;
	// `event` has the row's time, ids and stack.
	struct symfold_error *(*take)(struct xperf_rows *rows, const struct xperf_row *row,
				      struct event *event);
	enum event_action action;
} meanings[] = {
	{"SampledProfile", take_sample},
	{"ProfileFreq-DCStart", take_interval},
	{"ProfileFreq-SetInterval", take_interval},
	{"CSwitch", take_switch},
	{"ReadyThread", take_wakeup},
	{"P-Start", take_process, ACTION_START},
	{"P-End", take_process, ACTION_END},
	{"P-DCStart", take_process, ACTION_RUNDOWN},
	{"P-DCEnd", take_process, ACTION_RUNDOWN},
	{"T-Start", take_thread, ACTION_START},
	{"T-End", take_thread, ACTION_END},
	{"T-DCStart", take_thread, ACTION_RUNDOWN},
	{"T-DCEnd", take_thread, ACTION_RUNDOWN},
	{"ThreadName", take_thread, ACTION_RENAME},
	{"I-Start", take_image, ACTION_START},
	{"I-End", take_image, ACTION_END},
	{"I-DCStart", take_image, ACTION_RUNDOWN},
	{"I-DCEnd", take_image, ACTION_RUNDOWN},
	{"VirtualAlloc", take_memory},
	{"VirtualFree", take_memory},
};

void xperf_kind_init(struct xperf_kind *kind)
{
	for (size_t i = 0; i < ARRAY_LENGTH(meanings); i++) {
		if (bytes_is(kind->layout.columns[0].name, meanings[i].name))
			kind->meaning = &meanings[i];
	}
}

static int form_of(struct bytes field)
{
	uint64_t number;
	if (bytes_starts_with(field, "0x"))
		return text_parse_hex(field, &number) ? FIELD_ADDRESS : FIELD_TEXT;
	bool padded = field.size > 1 && field.data[0] == '0';
	return !padded && text_parse_decimal(field, &number) ? FIELD_NUMBER : FIELD_TEXT;
}

static struct symfold_error *emit_record(struct xperf_rows *rows, struct xperf_kind *kind,
					 const struct xperf_row *row, struct event *event)
{
	if (!kind->type_plus_one) {
		struct event_type type = {0};
		TRY(trace_keep_text(rows->trace, kind->layout.columns[0].name, &type.name));
		TRY(trace_add_type(rows->trace, type, &kind->type_plus_one));
		kind->type_plus_one++;
	}
	event->kind = EVENT_RECORD;
	event->type = kind->type_plus_one - 1;
	event->in_kernel = false;
	event->record = (struct record_event){0};
	if (rows->sink->wants_fields) {
		field_list_clear(&rows->fields);
		for (size_t i = XPERF_TIME_COLUMN + 1; i < row->field_count; i++)
			buffer_append(field_list_open(&rows->fields, kind->layout.columns[i].name,
						      form_of(row->fields[i])),
				      xperf_unquote(row->fields[i]));
		TRY(field_list_finish(&rows->fields, &event->record));
	}
	return event_emit(rows->sink, event);
}

struct symfold_error *xperf_rows_emit(struct xperf_rows *rows, struct xperf_kind *kind,
				      const struct xperf_row *row, struct event *event)
{
	const struct xperf_meaning *meaning = kind->meaning;
	rows->malformed = false;
	event->cpu = xperf_id(row, XPERF_CPU);
	TRY(learn_process(rows, xperf_field(row, XPERF_PROCESS), event->time_ns,
			  !meaning || meaning->take != take_process, &event->pid));
	if (meaning) {
		event->action = meaning->action;
		TRY(meaning->take(rows, row, event));
	}
	return event_sink_wants(rows->sink, EVENT_RECORD) ? emit_record(rows, kind, row, event)
							  : NULL;
}
