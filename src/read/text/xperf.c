#include "read/text/xperf.h"

#include "base/limits.h"
#include "base/text.h"
#include "read/etl/log_header.h"
#include "read/text/lines.h"
#include "read/text/xperf_rows.h"

#define MOST_MICROSECONDS (UINT64_C(1) << 50)

// Rows come slightly out of order, and their stacks a little after them, so each
// is held until the dump is past it by both of the first two measures.
enum { HOLD_NS = 1000000, LEAST_HELD_ROWS = 32, MOST_HELD_ROWS = 4096, MOST_HELD_BYTES = 16 << 20 };

struct held_row {
	int64_t time_ns;
	uint64_t line_number;
	uint32_t kind, tid;
	struct buffer line;
	u32_vector frames;
	bool ends_in_kernel;
};

struct dump {
	struct trace *trace;
	struct lines lines;
	struct xperf_rows rows;
	struct arena arena;
	struct string_pool kind_names;
	VECTOR(struct xperf_kind) kinds; // by the id of their names
	struct xperf_row row;
	bool in_header, saw_header;

	// A ring, by time. Its slots keep their memory.
	struct held_row *held;
	size_t first_held, held_count, held_bytes;
	struct held_row *stack_owner; // of the Stack rows being read, or NULL
};

static void dump_deinit(struct dump *dump)
{
	for (size_t i = 0; i < MIN_OF(dump->first_held + dump->held_count, MOST_HELD_ROWS); i++) {
		buffer_deinit(&dump->held[i].line);
		vector_deinit(&dump->held[i].frames);
	}
	free(dump->held);
	vector_deinit(&dump->kinds);
	string_pool_deinit(&dump->kind_names);
	arena_deinit(&dump->arena);
	xperf_rows_deinit(&dump->rows);
	lines_deinit(&dump->lines);
}

static struct held_row *held_at(const struct dump *dump, size_t index)
{
	return &dump->held[(dump->first_held + index) % MOST_HELD_ROWS];
}

static size_t size_of(const struct held_row *held)
{
	return buffer_size(&held->line) + held->frames.count * sizeof(uint32_t);
}

static struct symfold_error *release_first(struct dump *dump)
{
	struct held_row *held = held_at(dump, 0);
	struct xperf_kind *kind = &dump->kinds.items[held->kind];
	struct trace *trace = dump->trace;
	dump->first_held++;
	dump->held_count--;
	dump->held_bytes -= size_of(held);
	trace->events_total++;
	trace->duration_ns = MAX_OF(trace->duration_ns, held->time_ns);
	struct event event = {.time_ns = trace->duration_ns, .tid = held->tid};
	if (held->frames.count)
		event.stack = (struct event_stack){.named_frames = held->frames.items,
						   .depth = (uint32_t)held->frames.count};
	xperf_row_split(&kind->layout, buffer_bytes(&held->line), &dump->row);
	TRY(xperf_rows_emit(&dump->rows, kind, &dump->row, &event));
	if (dump->rows.malformed)
		lines_skip(&dump->lines, held->line_number, buffer_bytes(&held->line));
	if (size_of(held) > MOST_HELD_BYTES / MOST_HELD_ROWS) {
		buffer_deinit(&held->line);
		vector_deinit(&held->frames);
	}
	return NULL;
}

static bool must_release(const struct dump *dump, int64_t time_ns)
{
	return dump->held_count == MOST_HELD_ROWS || dump->held_bytes > MOST_HELD_BYTES ||
	       (dump->held_count > LEAST_HELD_ROWS &&
		held_at(dump, 0)->time_ns + HOLD_NS < time_ns);
}

static struct symfold_error *hold(struct dump *dump, uint32_t kind, int64_t time_ns,
				  struct bytes line)
{
	uint32_t tid = xperf_id(&dump->row, XPERF_TID);
	dump->stack_owner = NULL;
	while (must_release(dump, time_ns))
		TRY(release_first(dump));
	size_t place = dump->held_count++;
	struct held_row spare = *held_at(dump, place);
	for (; place && held_at(dump, place - 1)->time_ns > time_ns; place--)
		*held_at(dump, place) = *held_at(dump, place - 1);
	struct held_row *held = held_at(dump, place);
	*held = (struct held_row){time_ns, dump->lines.number, kind, tid, spare.line, spare.frames};
	held->frames.count = 0;
	buffer_clear(&held->line);
	buffer_append(&held->line, line);
	dump->held_bytes += size_of(held);
	return buffer_check(&held->line);
}

// How likely a row of the right time is to own a thread's next stack; 0 if it cannot.
static unsigned claim(const struct dump *dump, const struct held_row *held, uint32_t tid,
		      bool starts_in_kernel)
{
	const struct xperf_kind *kind = &dump->kinds.items[held->kind];
	if (held->frames.count) // only the user half may still be due
		return held->tid == tid && held->ends_in_kernel && !starts_in_kernel;
	if (held->tid == tid)
		return kind->meaning ? 5 : 3;
	if (held->tid != NO_ID || !kind->layout.column_of[XPERF_PROCESS])
		return 0;
	return kind->meaning ? 4 : 2;
}

static struct held_row *find_owner(struct dump *dump, int64_t time_ns, uint32_t tid,
				   bool starts_in_kernel)
{
	struct held_row *owner = NULL;
	unsigned best = 0;
	for (size_t i = dump->held_count; i-- && held_at(dump, i)->time_ns >= time_ns;) {
		struct held_row *held = held_at(dump, i);
		unsigned rank =
			held->time_ns == time_ns ? claim(dump, held, tid, starts_in_kernel) : 0;
		if (rank > best) {
			owner = held;
			best = rank;
		}
	}
	return owner;
}

static struct symfold_error *add_frame(struct dump *dump, struct held_row *owner,
				       struct xperf_frame written)
{
	if (owner->frames.count == LIMIT_STACK_DEPTH)
		return error_create(ERROR_LIMIT, "a stack is deeper than the limit of %u frames",
				    LIMIT_STACK_DEPTH);
	uint32_t frame;
	owner->ends_in_kernel = written.address >= dump->rows.kernel_start;
	TRY(xperf_rows_frame(&dump->rows, written, &frame));
	dump->held_bytes += sizeof(frame);
	return vector_push(&owner->frames, frame);
}

static struct symfold_error *take_stack_row(struct dump *dump, int64_t time_ns, struct bytes line)
{
	uint32_t tid = xperf_id(&dump->row, XPERF_TID),
		 number = xperf_id(&dump->row, XPERF_FRAME_NUMBER);
	struct xperf_frame frame = {.text = xperf_field(&dump->row, XPERF_FRAME)}, next;
	if (tid == NO_ID || number == NO_ID ||
	    !text_parse_hex(xperf_field(&dump->row, XPERF_ADDRESS), &frame.address)) {
		lines_skip(&dump->lines, dump->lines.number, line);
		return NULL;
	}
	bool in_kernel = frame.address >= dump->rows.kernel_start;
	if (number == 1)
		dump->stack_owner = find_owner(dump, time_ns, tid, in_kernel);
	struct held_row *owner = dump->stack_owner;
	if (!owner || owner->time_ns != time_ns || (number != 1 && owner->tid != tid))
		return NULL;
	owner->tid = tid;
	for (; xperf_frame_split(&frame, &next); frame = next)
		TRY(add_frame(dump, owner, frame));
	return add_frame(dump, owner, frame);
}

// A type that is listed twice keeps its first layout.
static struct symfold_error *define_kind(struct dump *dump, struct bytes name, struct bytes line)
{
	uint32_t id;
	TRY(string_pool_intern(&dump->kind_names, name, &id));
	if (!id || id < dump->kinds.count)
		return NULL;
	TRY(vector_resize(&dump->kinds, (size_t)id + 1));
	TRY(xperf_layout_parse(&dump->arena, line, &dump->kinds.items[id].layout));
	xperf_kind_init(&dump->kinds.items[id]);
	return NULL;
}

// The line of `Name: value` pairs after the header.
static struct symfold_error *take_facts(struct dump *dump, struct bytes line)
{
	struct trace *trace = dump->trace;
	while (line.size) {
		struct bytes value = text_split(&line, ','),
			     name = text_trim(text_split(&value, ':'));
		uint64_t number;
		value = text_trim(value);
		if (bytes_is(name, "OS Version")) {
			const char *release;
			TRY(arena_printf(&dump->arena, &release, "Windows %.*s",
					 BYTES_FORMAT(value)));
			TRY(trace_keep_text(trace, bytes_of_string(release), &trace->os_release));
		}
		if (!text_parse_decimal(value, &number))
			continue;
		if (bytes_is(name, "Events Lost"))
			trace->events_lost = number;
		else if (bytes_is(name, "Buffers lost"))
			trace->buffers_lost = number;
		else if (bytes_is(name, "Trace Start"))
			trace->start_unix_ns = filetime_to_unix_ns((int64_t)number);
		else if (bytes_is(name, "PointerSize") && number == 4)
			dump->rows.kernel_start = ETL_KERNEL_START_32;
	}
	etl_warn_of_lost_buffers(trace);
	return NULL;
}

static struct symfold_error *take_line(struct dump *dump, struct bytes line)
{
	struct bytes rest = line, name = text_trim(text_split(&rest, ','));
	if (bytes_is(name, "BeginHeader") || bytes_is(name, "EndHeader")) {
		dump->in_header = bytes_is(name, "BeginHeader");
		dump->saw_header = true;
		return NULL;
	}
	if (dump->in_header)
		return define_kind(dump, name, line);
	if (!text_trim(line).size || bytes_starts_with(name, "FirstReliable"))
		return NULL;
	if (bytes_starts_with(name, "OS Version:"))
		return take_facts(dump, line);

	uint32_t kind = string_pool_find(&dump->kind_names, name);
	uint64_t time_us;
	if (!kind || kind == NO_ID ||
	    !text_parse_decimal(text_trim(text_split(&rest, ',')), &time_us) ||
	    time_us > MOST_MICROSECONDS) {
		lines_skip(&dump->lines, dump->lines.number, line);
		return NULL;
	}
	bool is_stack = bytes_is(name, "Stack");
	if (is_stack && dump->rows.sink->ignores_stacks)
		return NULL;
	xperf_row_split(&dump->kinds.items[kind].layout, line, &dump->row);
	int64_t time_ns = (int64_t)time_us * 1000;
	return is_stack ? take_stack_row(dump, time_ns, line) : hold(dump, kind, time_ns, line);
}

static struct symfold_error *read_xperf(const struct reading *reading)
{
	struct trace *trace = reading->trace;
	SCOPED_VALUE(dump_deinit)
	struct dump dump = {.trace = trace, .rows = {trace, reading->sink, ETL_KERNEL_START_64}};
	TRY(ALLOCATE(dump.held, MOST_HELD_ROWS));
	dump.lines.input = reading->inputs[0];
	for (;;) {
		struct bytes line;
		TRY(lines_next(&dump.lines, &line));
		if (!line.data || lines_is_cut(&dump.lines))
			break;
		TRY(take_line(&dump, line));
	}
	while (dump.held_count)
		TRY(release_first(&dump));
	if (!dump.saw_header)
		return error_create(
			ERROR_DAMAGED,
			"it lacks xperf's header, from BeginHeader to EndHeader, which names the columns");
	if (dump.in_header)
		return error_create(ERROR_TRUNCATED,
				    "xperf's header ends early, without EndHeader");
	return lines_finish(&dump.lines, trace, true);
}

static bool probe(struct bytes head)
{
	struct bytes line = {0};
	while (head.size && !line.size)
		line = text_trim(lines_split(&head));
	return bytes_is(text_trim(text_split(&line, ',')), "BeginHeader");
}

const struct reader xperf_reader = {
	.name = "xperf", .probe = probe, .read = read_xperf, .is_text = true};
