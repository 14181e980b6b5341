#include "read/text/perf_script.h"

#include <inttypes.h>

#include "base/text.h"
#include "read/perf/event_name.h"
#include "read/perf/linux_threads.h"
#include "read/text/lines.h"
#include "read/text/script_stack.h"
#include "read/text/script_switch.h"

// The sample whose frames are being read.
struct open_sample {
	bool is_open;
	bool has_chain; // else the stack is at most the header's own frame
	uint64_t line_number;
	struct buffer line;
	struct script_header header; // borrows `line`
};

struct script {
	struct trace *trace;
	struct event_sink *sink;
	struct lines lines;
	struct script_shape shape;
	struct script_stack stack;
	struct open_sample sample;
	bool follows_frame, has_origin;
	struct map comm_of_thread, type_of_event; // comms and events by their hashes
	struct perf_switches switches;
};

static void script_deinit(struct script *script)
{
	lines_deinit(&script->lines);
	script_stack_deinit(&script->stack);
	buffer_deinit(&script->sample.line);
	map_deinit(&script->comm_of_thread);
	map_deinit(&script->type_of_event);
	perf_switches_deinit(&script->switches);
}

static bool is_only_header(struct bytes head)
{
	if (!bytes_starts_with(head, "# ========\n# captured on"))
		return false;
	while (head.size) {
		struct bytes line = lines_split(&head);
		if (line.size && line.data[0] != '#')
			return false;
	}
	return true;
}

static bool probe(struct bytes head)
{
	return script_shape_of(head).is_evident || is_only_header(head);
}

static const char *near_miss(struct bytes head)
{
	return script_shape_of(head).is_possible
		       ? "only a few of its lines look like the output of `perf script`; "
			 "to read those, give --input-format perf-script"
		       : NULL;
}

// Times count from the first event, and never go back.
static void set_time(struct script *script, const struct script_header *header, struct event *event)
{
	struct trace *trace = script->trace;
	if (header->fields & SCRIPT_TIME && !header->is_total) {
		if (!script->has_origin)
			trace->clock_origin_ns = header->time_ns;
		script->has_origin = true;
		trace->duration_ns =
			MAX_OF(trace->duration_ns, header->time_ns - trace->clock_origin_ns);
	}
	event->time_ns = trace->duration_ns;
}

static struct symfold_error *name_thread(struct script *script, struct bytes comm,
					 struct event event)
{
	uint64_t *known, hash = hash_bytes(comm, 0);
	TRY(map_slot(&script->comm_of_thread, map_key(event.pid, event.tid), &known));
	if (*known == hash)
		return NULL;
	*known = hash;
	event.kind = EVENT_THREAD;
	event.action = ACTION_RENAME;
	event.thread = linux_threads_event(comm, NO_ID);
	if (!comm.size && event.tid == NO_ID)
		event.thread.name = BYTES_LITERAL("unknown");
	return event_emit(script->sink, &event);
}

static struct symfold_error *find_type(struct script *script, const struct script_header *header,
				       uint32_t *out)
{
	uint64_t hash = hash_bytes(header->event, 0);
	*out = map_find_id(&script->type_of_event, hash);
	if (*out != NO_ID)
		return NULL;
	TRY(perf_add_printed_event(script->trace, header->event, header->fields & SCRIPT_PERIOD,
				   out));
	return map_set(&script->type_of_event, hash, *out);
}

static struct symfold_error *give_event(struct script *script, const struct script_header *header)
{
	struct trace *trace = script->trace;
	struct event event = {.pid = header->pid, .tid = header->tid, .cpu = header->cpu};
	set_time(script, header, &event);
	trace->events_total++;
	if (event.cpu != NO_ID)
		trace->cpu_count = MAX_OF(trace->cpu_count, event.cpu + 1);
	uint64_t lost;
	if (bytes_is(header->event, "PERF_RECORD_LOST") &&
	    text_parse_decimal(bytes_skip(header->details, strlen("lost ")), &lost))
		trace->events_lost = saturating_add(trace->events_lost, lost);
	if (header->is_side_record)
		return script_switch_take(&script->switches, trace, header, &event, script->sink);

	TRY(name_thread(script, header->comm, event));
	TRY(find_type(script, header, &event.type));
	TRY(script_stack_finish(&script->stack, &event.stack));
	struct event_field field = {BYTES_LITERAL("text"), header->details};
	struct sample_event sample = {header->fields & SCRIPT_PERIOD ? header->period ?: 1 : 1};
	struct record_event record = {&field, field.value.size > 0};
	if (bytes_is(header->event, PERF_OFF_CPU_EVENT) && header->fields & SCRIPT_PERIOD) {
		// Switches that came before have already told of the same waits.
		trace->measures_waits |= !script->switches.given.entries.count;
		event.kind = EVENT_RECORD;
		event.record = record;
		TRY(event_emit(script->sink, &event));
		struct wait_event wait = {.length_ns = header->period,
					  .is_total = header->is_total};
		return perf_give_wait(wait, &event, script->sink);
	}
	TRY(event_emit_sample(script->sink, &event, sample, record));
	// Without a chain, the stack of a switch is only the scheduler's own address.
	if (!script->sample.has_chain)
		event.stack = (struct event_stack){0};
	return script_switch_take(&script->switches, trace, header, &event, script->sink);
}

// Without a time or an event, any line could be a header, and only frames prove it.
static bool has_sure_headers(const struct script *script)
{
	return script->shape.fields & (SCRIPT_TIME | SCRIPT_EVENT);
}

static struct symfold_error *close_sample(struct script *script)
{
	struct open_sample *sample = &script->sample;
	if (!sample->is_open)
		return NULL;
	sample->is_open = false;
	if (script->stack.frames.count || sample->header.fields & ~SCRIPT_PERIOD)
		return give_event(script, &sample->header);
	lines_skip(&script->lines, sample->line_number, buffer_bytes(&sample->line));
	return NULL;
}

static struct bytes moved(struct bytes view, struct bytes from, struct bytes to)
{
	return view.size ? bytes_of(to.data + (view.data - from.data), view.size) : view;
}

static struct symfold_error *open_sample(struct script *script, struct bytes line,
					 struct script_header header)
{
	struct open_sample *sample = &script->sample;
	TRY(close_sample(script));
	buffer_clear(&sample->line);
	buffer_append(&sample->line, line);
	TRY(buffer_check(&sample->line));
	struct bytes kept = buffer_bytes(&sample->line);
	header.comm = moved(header.comm, line, kept);
	header.event = moved(header.event, line, kept);
	header.details = moved(header.details, line, kept);
	*sample = (struct open_sample){true, false, script->lines.number, sample->line, header};

	script_stack_clear(&script->stack);
	script->follows_frame = header.place.size && !header.is_side_record;
	if (!script->follows_frame)
		return NULL;
	uint32_t frame;
	TRY(script_stack_parse_place(&script->stack, header.place, &frame));
	return script_stack_push(&script->stack, frame);
}

static struct symfold_error *take_frame(struct script *script, struct bytes line, uint32_t frame)
{
	struct open_sample *sample = &script->sample;
	if (!sample->is_open && !script->shape.fields)
		TRY(open_sample(script, BYTES_LITERAL(""),
				(struct script_header){.pid = NO_ID, .tid = NO_ID, .cpu = NO_ID}));
	if (!sample->is_open) {
		lines_skip(&script->lines, script->lines.number, line);
		return NULL;
	}
	if (!sample->has_chain)
		script_stack_clear(&script->stack);
	sample->has_chain = script->follows_frame = true;
	return script_stack_push(&script->stack, frame);
}

static struct symfold_error *take_comment(struct script *script, struct bytes line)
{
	struct bytes key = text_trim(text_split(&line, ':')), value = text_trim(line);
	uint64_t count;
	if (bytes_is(key, "# hostname"))
		return trace_keep_text(script->trace, value, &script->trace->host);
	if (bytes_is(key, "# os release"))
		return trace_keep_text(script->trace, value, &script->trace->os_release);
	if (bytes_is(key, "# nrcpus online") && text_parse_decimal(value, &count) && count < NO_ID)
		script->trace->cpu_count = (uint32_t)count;
	return NULL;
}

static bool is_header(const struct script *script, struct bytes line, struct script_header *out)
{
	if (!script_parse_header(line, &script->shape, out))
		return false;
	if (bytes_starts_with(line, "#"))
		return out->fields & SCRIPT_TIME && out->fields & SCRIPT_TID && line.data[1] != ' ';
	return has_sure_headers(script) ||
	       (line.data[0] != '\t' &&
		(out->place.size || !script->sample.is_open || !script->sample.has_chain));
}

// The short cut for the lines that follow a header.
static struct symfold_error *take_known_frames(struct script *script)
{
	struct bytes block = lines_peek_indented(&script->lines);
	if (!block.size || script->stack.frames.count)
		return NULL;
	uint32_t line_count;
	TRY(script_stack_take_block(&script->stack, block, &line_count));
	if (line_count) {
		lines_pass(&script->lines, block, line_count);
		script->sample.has_chain = script->follows_frame = true;
	}
	return NULL;
}

static struct symfold_error *take_line(struct script *script, struct bytes line)
{
	uint32_t frame = NO_ID;
	// A comm such as `dd` is also an address, so only a tab puts frames first.
	bool has_tab = bytes_starts_with(line, "\t");
	if (has_tab)
		TRY(script_stack_parse(&script->stack, line, &frame));
	if (frame != NO_ID)
		return take_frame(script, line, frame);

	bool follows_frame = script->follows_frame;
	script->follows_frame = false;
	if (!text_trim(line).size)
		return close_sample(script);
	struct script_header header;
	struct script_source source;
	bool is_source = follows_frame && script_parse_source(line, &source);
	if ((!is_source || has_sure_headers(script)) && is_header(script, line, &header)) {
		TRY(open_sample(script, line, header));
		// If headers are indented too, each would look at all the lines after it.
		return has_tab ? NULL : take_known_frames(script);
	}
	if (is_source)
		return script_stack_set_source(&script->stack, source);
	if (!has_tab)
		TRY(script_stack_parse(&script->stack, line, &frame));
	if (frame != NO_ID)
		return take_frame(script, line, frame);
	if (script_is_extra(line))
		return take_comment(script, line);
	script->follows_frame = follows_frame;
	lines_skip(&script->lines, script->lines.number, line);
	return NULL;
}

// Text that was cut ends within a line, and its last stack lacks the root.
static bool is_cut_line(const struct script *script, struct bytes line)
{
	struct script_header header;
	if (!script->lines.unterminated || bytes_ends_with(text_trim(line), ")"))
		return false;
	if (bytes_starts_with(line, "\t"))
		return script->shape.has_modules && !script_is_extra(line);
	return script_parse_header(line, &script->shape, &header) && header.place.size &&
	       script->shape.has_modules;
}

static struct symfold_error *read_script(const struct reading *reading)
{
	struct trace *trace = reading->trace;
	SCOPED_VALUE(script_deinit) struct script script = {trace, reading->sink};
	struct bytes line;
	script.stack = (struct script_stack){trace, &script.shape};
	TRY(lines_peek_past_preamble(reading->inputs[0], &line));
	script.shape = script_shape_of(line);
	linux_threads_describe(trace);
	trace->omits_exits = script.switches.omits_exits = true;
	trace->lacks_times = !(script.shape.fields & SCRIPT_TIME);

	script.lines.input = reading->inputs[0];
	for (;;) {
		TRY(lines_next(&script.lines, &line));
		if (!line.data)
			break;
		if (is_cut_line(&script, line)) {
			trace_report_cut(trace,
					 "it ends within line %" PRIu64
					 "; the last sample was dropped",
					 script.lines.number);
			script.sample.is_open &= line.data[0] != '\t';
			break;
		}
		struct symfold_error *err = take_line(&script, line);
		if (err)
			return error_is(err, ERROR_LIMIT)
				       ? error_wrap(err, "line %" PRIu64, script.lines.number)
				       : err;
	}
	if (!input_fault(reading->inputs[0]))
		TRY(close_sample(&script));
	return lines_finish(&script.lines, trace, trace->events_total);
}

const struct reader perf_script_reader = {
	.name = "perf-script",
	.probe = probe,
	.near_miss = near_miss,
	.read = read_script,
	.is_text = true,
};
