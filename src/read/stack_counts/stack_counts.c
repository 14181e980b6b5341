#include "read/stack_counts/stack_counts.h"

#include <inttypes.h>

#include "read/stack_counts/entries.h"
#include "read/stack_counts/frame_text.h"
#include "read/text/lines.h"

enum { ENTRY_LINES_PER_STRAY = 2, NS_PER_MICROSECOND = 1000 };

struct stack_counts {
	const struct reading *reading;
	struct trace *trace;
	struct lines lines;
	struct entries entries;
	// The entry's frames, each part leaf first.
	u32_vector kernel, user, keys;
	VECTOR(struct frame_text) stack;
};

static void stack_counts_deinit(struct stack_counts *reader)
{
	lines_deinit(&reader->lines);
	entries_deinit(&reader->entries);
	vector_deinit(&reader->kernel);
	vector_deinit(&reader->user);
	vector_deinit(&reader->keys);
	vector_deinit(&reader->stack);
}

struct tally {
	size_t marked_lines, stray_lines;
};

static struct tally tally_of(struct bytes head)
{
	SCOPED_VALUE(entries_deinit) struct entries entries = {0};
	struct tally tally = {0};
	while (head.size) {
		bool is_complete;
		SCOPED(error_destroy)
		struct symfold_error *err =
			entries_take_line(&entries, lines_split(&head), 0, &is_complete);
		if (err)
			return (struct tally){0};
		tally.stray_lines += entries.stray_count;
		tally.marked_lines +=
			is_complete && entries.entry.is_marked ? entries.line_count : 0;
	}
	return tally;
}

// A manual or a bug report may quote a stack, so the stacks must be most of the text.
static bool probe(struct bytes head)
{
	struct tally tally = tally_of(head);
	return tally.marked_lines &&
	       tally.marked_lines >= ENTRY_LINES_PER_STRAY * tally.stray_lines;
}

static const char *near_miss(struct bytes head)
{
	return tally_of(head).marked_lines
		       ? "it has stacks with counts, but much other text too; to read just the "
			 "stacks, give --input-format stack-counts"
		       : NULL;
}

static struct symfold_error *add_frame(struct stack_counts *reader, struct frame_text text,
				       bool is_kernel)
{
	struct trace *trace = reader->trace;
	struct named_frame frame = {.module = NO_ID, .spelling = SPELLING_STORED};
	struct module module = {.kind = is_kernel ? MODULE_KERNEL : MODULE_NATIVE};
	if (is_kernel && !text.module.size)
		text.module = BYTES_LITERAL("[kernel.kallsyms]");
	if (text.module.size) {
		TRY(trace_keep_text(trace, text_base_name(text.module), &module.name));
		TRY(trace_keep_text(trace, text.module, &module.path));
		TRY(trace_add_module(trace, module, &frame.module));
	}
	TRY(string_pool_intern(&trace->strings, text.function, &frame.function));
	uint32_t id;
	TRY(trace_add_frame(trace, frame, &id));
	return vector_push(is_kernel ? &reader->kernel : &reader->user, id);
}

// The kernel's frames are kept apart, since a script may print the user's stack first.
static struct symfold_error *end_stack(struct stack_counts *reader, bool is_kernel)
{
	size_t kernel_depth = reader->stack.count;
	while (!is_kernel && kernel_depth && !reader->stack.items[kernel_depth - 1].is_kernel)
		kernel_depth--;
	for (size_t i = 0; i < reader->stack.count; i++)
		TRY(add_frame(reader, reader->stack.items[i], i < kernel_depth));
	reader->stack.count = 0;
	return NULL;
}

// The name is a thread's, so one process can have several.
static struct symfold_error *name_process(struct stack_counts *reader, struct bytes name,
					  uint32_t pid)
{
	struct event event = {
		.kind = EVENT_PROCESS,
		.action = ACTION_RENAME,
		.pid = pid,
		.tid = NO_ID,
		.cpu = NO_ID,
		.process = {.name = frame_text_unquote(name), .parent_pid = NO_ID},
	};
	reader->trace->stacks_only = false;
	return event_emit(reader->reading->sink, &event);
}

static struct symfold_error *build_stack(struct stack_counts *reader, struct event *event)
{
	const struct entry *entry = &reader->entries.entry;
	reader->kernel.count = reader->user.count = reader->keys.count = 0;
	VECTOR_FOR_EACH(part, &entry->parts) {
		struct bytes text = entry_part_text(entry, part);
		if (part->kind == PART_FRAME) {
			TRY(vector_push(&reader->stack, frame_text_parse(text)));
			continue;
		}
		TRY(end_stack(reader, part->kind == PART_KERNEL_END));
		if (part->kind == PART_PROCESS) {
			event->pid = entry->pid;
			TRY(name_process(reader, text, entry->pid));
		}
		if (part->kind == PART_KEY) {
			TRY(vector_push(&reader->keys, 0));
			TRY(trace_add_marker(reader->trace, text, vector_last(&reader->keys)));
		}
	}
	TRY(end_stack(reader, false));
	u32_vector *frames = &reader->kernel;
	TRY(vector_append(frames, reader->user.items, reader->user.count));
	if (!frames->count) {
		TRY(vector_push(frames, 0));
		TRY(trace_add_marker(reader->trace, BYTES_LITERAL(NO_STACK_FRAME_NAME),
				     frames->items));
	}
	for (size_t i = reader->keys.count; i--;)
		TRY(vector_push(frames, reader->keys.items[i]));
	event->stack = (struct event_stack){.named_frames = frames->items,
					    .depth = (uint32_t)frames->count};
	return NULL;
}

// Each of bpftrace's maps is an event, since their values may measure different things.
static struct symfold_error *deliver(struct stack_counts *reader)
{
	const struct entry *entry = &reader->entries.entry;
	struct event_type type = {.name = "samples", .quantity = QUANTITY_UNKNOWN, .sampled = true};
	struct sample_event sample = {.weight = entry->count};
	if (buffer_size(&entry->map_name))
		type.name = buffer_string(&entry->map_name);
	if (reader->entries.measures_off_cpu) {
		type.name = "off-cpu";
		type.quantity = QUANTITY_OFF_CPU_TIME;
		if (__builtin_mul_overflow(entry->count, NS_PER_MICROSECOND, &sample.weight))
			return error_create(ERROR_LIMIT, "the time takes more than 64 bits");
	}
	struct event event = {.pid = NO_ID, .tid = NO_ID, .cpu = NO_ID};
	TRY(trace_add_type(reader->trace, type, &event.type));
	TRY(build_stack(reader, &event));
	reader->trace->events_total++;
	return event_emit_sample(reader->reading->sink, &event, sample, (struct record_event){0});
}

static struct symfold_error *take_line(struct stack_counts *reader, struct bytes line)
{
	struct entries *entries = &reader->entries;
	bool is_complete;
	TRY(entries_take_line(entries, line, reader->lines.number, &is_complete));
	for (size_t i = 0; i < entries->stray_count; i++)
		lines_skip(&reader->lines, entries->first_stray_number,
			   buffer_bytes(&entries->first_stray));
	return is_complete ? deliver(reader) : NULL;
}

static struct symfold_error *read_stack_counts(const struct reading *reading)
{
	struct trace *trace = reading->trace;
	trace->advice = &reader_no_runtime_events;
	SCOPED_VALUE(stack_counts_deinit)
	struct stack_counts reader = {
		.reading = reading, .trace = trace, .lines.input = reading->inputs[0]};
	struct lines *lines = &reader.lines;
	trace->stacks_only = trace->lacks_times = trace->lacks_counts = true;
	for (;;) {
		struct bytes line;
		TRY(lines_next(lines, &line));
		if (!line.data || lines_is_cut(lines))
			break;
		struct symfold_error *err = take_line(&reader, line);
		if (err)
			return error_wrap(err, "line %" PRIu64, lines->number);
	}
	if (!trace->events_total && !lines->skipped)
		return error_create(ERROR_UNSUPPORTED, "the file holds no stack with a count");
	TRY(lines_finish(lines, trace, trace->events_total));
	if (reader.entries.line_count && !reader.entries.is_complete)
		trace_report_cut(trace,
				 "the text ends before the count of the stack at line %" PRIu64
				 ", which was left out",
				 reader.entries.first_number);
	return NULL;
}

const struct reader stack_counts_reader = {
	.name = "stack-counts",
	.probe = probe,
	.near_miss = near_miss,
	.read = read_stack_counts,
	.is_text = true,
	.gives_sums = true,
};
