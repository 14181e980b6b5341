#include "read/text/folded.h"

#include <inttypes.h>

#include "base/limits.h"
#include "model/qualified_name.h"
#include "read/text/folded_line.h"
#include "read/text/lines.h"

struct folded {
	struct trace *trace;
	struct lines lines;
	u32_vector frame_of_name; // plus one, by id in `trace.strings`
	// The previous stack: its text, and for each frame its id and where its name ends.
	struct buffer text;
	u32_vector frames, name_ends;
	u32_vector leaf_first;
};

static void folded_deinit(struct folded *folded)
{
	lines_deinit(&folded->lines);
	vector_deinit(&folded->frame_of_name);
	buffer_deinit(&folded->text);
	vector_deinit(&folded->frames);
	vector_deinit(&folded->name_ends);
	vector_deinit(&folded->leaf_first);
}

// PerfView's `module!function`, as --modules writes it.
static struct symfold_error *find_module(struct trace *trace, struct bytes name, uint32_t *out)
{
	struct bytes stem = qualified_name_module(name);
	*out = NO_ID;
	if (!stem.size || bytes_is(stem, "?") || bytes_find(stem, '<') < stem.size ||
	    bytes_find(stem, ':') < stem.size)
		return NULL;
	struct module module = {.kind = MODULE_NATIVE};
	TRY(trace_keep_text(trace, stem, &module.name));
	return trace_add_module(trace, module, out);
}

static struct symfold_error *find_frame(struct folded *folded, struct bytes name, uint32_t *out)
{
	struct named_frame frame = {.spelling = SPELLING_VERBATIM};
	if (name.size > LIMIT_NAME_BYTES)
		return error_name_too_long();
	TRY(string_pool_intern(&folded->trace->strings, name, &frame.function));
	if (frame.function >= folded->frame_of_name.count)
		TRY(vector_resize(&folded->frame_of_name, (size_t)frame.function + 1));
	uint32_t *known = &folded->frame_of_name.items[frame.function];
	if (*known) {
		*out = *known - 1;
		return NULL;
	}
	TRY(find_module(folded->trace, name, &frame.module));
	TRY(trace_add_frame(folded->trace, frame, out));
	*known = *out + 1;
	return NULL;
}

// Sorted lines share most of their frames with the one before, and those need no look-up.
static struct symfold_error *parse_stack(struct folded *folded, struct bytes text)
{
	size_t shared = bytes_common_prefix(buffer_bytes(&folded->text), text);
	size_t kept = VECTOR_PARTITION(end, &folded->name_ends, *end < shared);
	folded->frames.count = folded->name_ends.count = kept;
	buffer_truncate(&folded->text, shared);
	buffer_append(&folded->text, bytes_skip(text, shared));
	TRY(buffer_check(&folded->text));

	for (size_t start = kept ? folded->name_ends.items[kept - 1] + 1 : 0; start < text.size;) {
		struct bytes name = bytes_skip(text, start);
		name.size = bytes_find(name, ';');
		uint32_t frame;
		if (folded->frames.count == LIMIT_STACK_DEPTH)
			return error_stack_too_deep();
		TRY(find_frame(folded, name, &frame));
		TRY(vector_push(&folded->frames, frame));
		TRY(vector_push(&folded->name_ends, (uint32_t)(start + name.size)));
		start += name.size + 1;
	}

	size_t depth = folded->frames.count;
	TRY(vector_reserve(&folded->leaf_first, depth));
	for (size_t i = 0; i < depth; i++)
		folded->leaf_first.items[i] = folded->frames.items[depth - 1 - i];
	return NULL;
}

static struct symfold_error *read_folded(const struct reading *reading)
{
	struct trace *trace = reading->trace;
	SCOPED_VALUE(folded_deinit) struct folded folded = {trace};
	struct lines *lines = &folded.lines;
	struct event event = {.pid = NO_ID, .tid = NO_ID, .cpu = NO_ID};
	trace->stacks_only = trace->lacks_times = trace->lacks_counts = true;
	struct event_type type = {"samples", .quantity = QUANTITY_UNKNOWN, .sampled = true};
	TRY(trace_add_type(trace, type, &event.type));
	lines->input = reading->inputs[0];
	for (bool marked = false;;) {
		struct bytes line, stack;
		struct sample_event sample;
		TRY(lines_next(lines, &line));
		if (!line.data || lines_is_cut(lines))
			break;
		marked |= bytes_is(line, FOLDED_MARK);
		if (folded_line_is_comment(line, marked))
			continue;
		if (!folded_line_parse(line, &stack, &sample)) {
			lines_skip(lines, lines->number, line);
			continue;
		}
		struct symfold_error *err = parse_stack(&folded, stack);
		if (err)
			return error_wrap(err, "line %" PRIu64, lines->number);
		event.stack = (struct event_stack){.named_frames = folded.leaf_first.items,
						   .depth = (uint32_t)folded.frames.count};
		trace->events_total++;
		TRY(event_emit_sample(reading->sink, &event, sample, (struct record_event){0}));
	}
	if (!trace->events_total && !lines->skipped)
		return error_create(ERROR_UNSUPPORTED, "the file holds no stacks");
	return lines_finish(lines, trace, trace->events_total);
}

const struct reader folded_reader = {
	.name = "folded",
	.probe = folded_probe,
	.near_miss = folded_near_miss,
	.read = read_folded,
	.is_text = true,
	.gives_sums = true,
};
