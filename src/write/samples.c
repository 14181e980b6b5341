#include "write/samples.h"

#include <inttypes.h>

#include "base/display.h"
#include "query/name_label.h"
#include "write/text_grid.h"

enum { SAMPLE_COLUMNS = 7, FRAME_COLUMNS = 6 };

// CSV has a row for each frame, after the sample's number and the frame's depth.
static const struct report_column columns[] = {
	{"sample"}, {"depth"},	{"time_ms"}, {"pid"},  {"tid"},	 {"process"}, {"thread"},  {"cpu"},
	{"weight"}, {"module"}, {"offset"},  {"name"}, {"file"}, {"line"},    {"inlined"},
};
enum { FIRST_SAMPLE_COLUMN = 2, FIRST_FRAME_COLUMN = FIRST_SAMPLE_COLUMN + SAMPLE_COLUMNS };

struct listing {
	const struct view *view;
	struct report *report;
	struct output *output;
	struct buffer line, module, place;
	struct value values[ARRAY_LENGTH(columns)];
};

static void listing_deinit(struct listing *listing)
{
	report_destroy(listing->report);
	buffer_deinit(&listing->line);
	buffer_deinit(&listing->module);
	buffer_deinit(&listing->place);
}

static const char *module_name(const struct view *view, const struct frame *frame)
{
	const struct profile *profile = view->profile;
	if (frame->module == NO_ID)
		return NULL;
	return profile_text(profile, profile->modules.items[frame->module].name);
}

static void set_frame(struct listing *listing, const struct frame *frame)
{
	const struct view *view = listing->view;
	const struct value values[FRAME_COLUMNS] = {
		value_text(module_name(view, frame)),
		frame->module == NO_ID ? value_null() : value_address(frame->offset),
		value_bytes(view->names[frame->name]),
		frame->file ? value_bytes(view->names[frame->file]) : value_null(),
		value_id(frame->line ?: NO_ID),
		value_bool(frame->flags & FRAME_INLINED),
	};
	memcpy(listing->values + FIRST_FRAME_COLUMN, values, sizeof(values));
}

static const struct frame *frame_at(const struct view *view, struct stack stack, size_t depth)
{
	return &view->frames[stack.frames[stack.depth - 1 - depth]];
}

static void write_json(struct listing *listing, struct stack stack)
{
	struct json *json =
		report_begin_row(listing->report, listing->values + FIRST_SAMPLE_COLUMN);
	json_begin_array(json, "frames");
	for (size_t depth = 0; depth < stack.depth; depth++) {
		set_frame(listing, frame_at(listing->view, stack, depth));
		json_begin_object(json, NULL);
		for (size_t i = FIRST_FRAME_COLUMN; i < ARRAY_LENGTH(columns); i++)
			value_write_json(json, columns[i].key, listing->values[i]);
		json_end_object(json);
	}
	json_end_array(json);
	report_end_row(listing->report);
}

static void write_csv(struct listing *listing, struct stack stack)
{
	for (size_t i = FIRST_FRAME_COLUMN; i < ARRAY_LENGTH(columns); i++)
		listing->values[i] = value_null();
	for (size_t depth = 0; depth < MAX_OF(stack.depth, 1); depth++) {
		listing->values[1] = value_count(depth);
		if (stack.depth)
			set_frame(listing, frame_at(listing->view, stack, depth));
		report_row(listing->report, listing->values);
	}
}

// The name and the file share what the terminal has left. If that is too little, the file goes
// on a line of its own.
static void write_fitted_frame(struct listing *listing, const struct frame *frame)
{
	enum { INDENT = 2, GAP = 2, NARROWEST = 24 };
	const struct view *view = listing->view;
	struct buffer *line = &listing->line, *module = &listing->module, *place = &listing->place;
	buffer_clear(line);
	buffer_clear(module);
	buffer_clear(place);
	if (frame->module != NO_ID)
		buffer_printf(module, "  %s+0x%" PRIx64, module_name(view, frame), frame->offset);
	buffer_append_string(module, frame->flags & FRAME_INLINED ? "  (inlined)" : "");
	if (frame->line)
		buffer_printf(place, "%s:%" PRIu32, view->names[frame->file].data, frame->line);

	size_t width = report_width(listing->report);
	size_t used = INDENT + display_width(buffer_bytes(module));
	buffer_printf(line, "%*s", INDENT, "");
	name_label_append_fitted(line, view->names[frame->name],
				 MAX_OF(width, used + NARROWEST) - used);
	buffer_append(line, buffer_bytes(module));
	if (frame->line) {
		used = display_width(buffer_bytes(line)) + GAP;
		bool fits = used + MIN_OF(NARROWEST, display_width(buffer_bytes(place))) <= width;
		buffer_printf(line, "%s%*s", fits ? "" : "\n", fits ? GAP : 3 * INDENT, "");
		text_grid_append_path(line, buffer_bytes(place),
				      width - (fits ? used : (size_t)3 * INDENT));
	}
	output_printf(listing->output, "%s\n", buffer_string(line));
	line->failed |= module->failed || place->failed;
}

static void write_text(struct listing *listing, const struct profile_thread *thread,
		       const struct profile_sample *sample, uint64_t weight, struct stack stack)
{
	const struct view *view = listing->view;
	struct buffer *line = &listing->line;
	buffer_clear(line);
	value_append(line, value_ms(sample->time_ns), false);
	buffer_printf(line, " ms  %s %d/%d  ",
		      profile_text(view->profile, thread->name ?: thread->process_name),
		      (int)thread->pid, (int)thread->tid);
	value_append(line, value_weight(weight, view->weight_scale), false);
	output_printf(listing->output, "%s %s\n", buffer_string(line), view->unit);

	for (size_t depth = 0; depth < stack.depth; depth++) {
		const struct frame *frame = frame_at(view, stack, depth);
		if (report_width(listing->report)) {
			write_fitted_frame(listing, frame);
			continue;
		}
		output_char(listing->output, '\t');
		output_write(listing->output, view->names[frame->name]);
		if (frame->module != NO_ID)
			output_printf(listing->output, "  %s+0x%" PRIx64, module_name(view, frame),
				      frame->offset);
		if (frame->line)
			output_printf(listing->output, "  %s:%" PRIu32,
				      view->names[frame->file].data, frame->line);
		output_string(listing->output,
			      frame->flags & FRAME_INLINED ? "  (inlined)\n" : "\n");
	}
	output_char(listing->output, '\n');
}

static void write_sample(struct listing *listing, const struct profile_sample *sample,
			 const struct view_row *row, uint64_t weight)
{
	const struct view *view = listing->view;
	const struct profile_thread *thread = &view->profile->threads.items[row->thread];
	struct stack stack = stack_table_get(view->stacks, row->stack);
	const struct value values[SAMPLE_COLUMNS] = {
		value_ms(sample->time_ns),
		value_id(thread->pid),
		value_id(thread->tid),
		value_text(profile_text(view->profile, thread->process_name)),
		value_optional_text(profile_text(view->profile, thread->name)),
		value_id(profile_sample_cpu(sample)),
		value_weight(weight, view->weight_scale),
	};
	memcpy(listing->values + FIRST_SAMPLE_COLUMN, values, sizeof(values));
	if (report_format(listing->report) == REPORT_JSON)
		write_json(listing, stack);
	else if (report_format(listing->report) == REPORT_CSV)
		write_csv(listing, stack);
	else
		write_text(listing, thread, sample, weight, stack);
}

struct symfold_error *samples_write(const struct view *view, enum report_format format,
				    struct output *output)
{
	SCOPED_VALUE(listing_deinit) struct listing listing = {.view = view, .output = output};
	TRY(report_create(output, format, &listing.report));
	report_field(listing.report, "event", NULL, value_optional_text(view->event));
	report_field(listing.report, "unit", NULL, value_text(view->unit));
	struct report_table table = {"samples", REPORT_COLUMNS(columns)};
	if (format == REPORT_JSON) {
		table.columns += FIRST_SAMPLE_COLUMN;
		table.column_count = SAMPLE_COLUMNS;
	}
	report_begin_table(listing.report, table);
	uint64_t number = 0;
	VECTOR_FOR_EACH(sample, &view->profile->samples) {
		uint32_t row;
		uint64_t weight;
		if (!view_find_sample(view, sample, &row, &weight))
			continue;
		listing.values[0] = value_count(number++);
		write_sample(&listing, sample, &view->rows.items[row], weight);
		TRY(report_check(listing.report));
	}
	report_end_table(listing.report);
	TRY(buffer_check(&listing.line));
	return report_finish(listing.report);
}
