#include "write/addresses.h"

#include "base/map.h"
#include "base/text.h"

enum { RECENT_COUNT = 1 << 13 };

// Each string of the index is demangled and cleaned once.
struct shown_strings {
	struct map known; // by its place in the index
	// Spares most frames the three scattered reads that the map and the pool take.
	struct recent {
		const uint8_t *stored;
		struct bytes shown;
	} * recent;
};

struct writer {
	const struct symbol_request *module;
	const struct naming_options *naming;
	source_frames frames;
	struct shown_strings functions, files;
	struct string_pool shown;
	struct buffer scratch, clean;
};

static void writer_deinit(struct writer *writer)
{
	vector_deinit(&writer->frames);
	map_deinit(&writer->functions.known);
	map_deinit(&writer->files.known);
	free(writer->functions.recent);
	free(writer->files.recent);
	string_pool_deinit(&writer->shown);
	buffer_deinit(&writer->scratch);
	buffer_deinit(&writer->clean);
}

static struct symfold_error *show(struct writer *writer, struct shown_strings *strings,
				  enum name_style style, struct bytes *text)
{
	uint64_t *slot;
	if (!text->size)
		return NULL;
	struct recent *recent = &strings->recent[hash_u64((uintptr_t)text->data) % RECENT_COUNT];
	if (recent->stored == text->data) {
		*text = recent->shown;
		return NULL;
	}
	TRY(map_slot(&strings->known, (uintptr_t)text->data, &slot));
	if (!*slot) {
		uint32_t id;
		buffer_clear(&writer->scratch);
		buffer_clear(&writer->clean);
		function_name_append(&writer->scratch, *text, style);
		text_append_clean(&writer->clean, buffer_bytes(&writer->scratch));
		TRY(buffer_check(&writer->scratch) ?: buffer_check(&writer->clean));
		TRY(string_pool_intern(&writer->shown, buffer_bytes(&writer->clean), &id));
		*slot = id;
	}
	*recent = (struct recent){text->data, string_pool_bytes(&writer->shown, (uint32_t)*slot)};
	*text = recent->shown;
	return NULL;
}

// Leaves the frames, as they are shown, in `writer->frames`.
static struct symfold_error *look_up(struct writer *writer, uint64_t address)
{
	source_frames *frames = &writer->frames;
	TRY(module_symbols_lookup(writer->module->symbols, address, frames));
	if (writer->naming->no_inlines && frames->count) {
		frames->items[0] = *vector_last(frames);
		frames->count = 1;
	}
	VECTOR_FOR_EACH(frame, frames) {
		TRY(show(writer, &writer->functions, writer->naming->style, &frame->function));
		TRY(show(writer, &writer->files, NAME_AS_STORED, &frame->file));
	}
	return NULL;
}

static void write_text_frame(struct output *output, struct bytes address,
			     const struct source_frame *frame, bool is_inlined)
{
	output_write(output, address);
	output_char(output, ' ');
	output_write(output, frame->function.size ? frame->function : BYTES_LITERAL("??"));
	if (frame->file.size) {
		output_string(output, " at ");
		output_write(output, frame->file);
	}
	if (frame->file.size && frame->line) {
		output_char(output, ':');
		output_u64(output, frame->line);
	}
	output_string(output, frame->ambiguous ? " (folded with others)" : "");
	output_string(output, is_inlined ? " (inlined)\n" : "\n");
}

static struct symfold_error *write_text(struct writer *writer, const u64_vector *addresses,
					struct output *output)
{
	SCOPED_VALUE(buffer_deinit) struct buffer label = {0};
	VECTOR_FOR_EACH(address, addresses) {
		buffer_clear(&label);
		value_append(&label, value_address(*address), false);
		TRY(look_up(writer, *address) ?: buffer_check(&label) ?: output_check(output));
		if (!writer->frames.count)
			write_text_frame(output, buffer_bytes(&label), &(struct source_frame){0},
					 false);
		VECTOR_FOR_EACH(frame, &writer->frames)
			write_text_frame(output, buffer_bytes(&label), frame,
					 frame != vector_last(&writer->frames));
	}
	return NULL;
}

static struct value optional_bytes(struct bytes text)
{
	return text.size ? value_bytes(text) : value_null();
}

static struct value line_of(const struct source_frame *frame)
{
	return frame->line ? value_id(frame->line) : value_null();
}

static void write_json_row(struct report *report, uint64_t address, const source_frames *frames)
{
	struct json *json = report_begin_row(report, (struct value[]){value_address(address)});
	json_begin_array(json, "frames");
	VECTOR_FOR_EACH(frame, frames) {
		json_begin_object(json, NULL);
		value_write_json(json, "function", optional_bytes(frame->function));
		value_write_json(json, "file", optional_bytes(frame->file));
		value_write_json(json, "line", line_of(frame));
		if (frame->ambiguous)
			json_bool(json, "ambiguous", true);
		json_end_object(json);
	}
	json_end_array(json);
	report_end_row(report);
}

static void write_csv_rows(struct report *report, uint64_t address, const source_frames *frames)
{
	if (!frames->count)
		REPORT_ROW(report, value_address(address), value_null(), value_null(), value_null(),
			   value_null());
	VECTOR_FOR_EACH(frame, frames)
		REPORT_ROW(report, value_address(address), optional_bytes(frame->function),
			   optional_bytes(frame->file), line_of(frame),
			   value_bool(frame != vector_last(frames)));
}

static struct symfold_error *write_table(struct writer *writer, const u64_vector *addresses,
					 enum report_format format, struct output *output)
{
	static const struct report_column columns[] = {
		{"address"}, {"function"}, {"file"}, {"line"}, {"inlined"},
	};
	SCOPED(report_destroy) struct report *report = NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer id = {0};
	identity_append(&id, &writer->module->id);
	TRY(buffer_check(&id) ?: report_create(output, format, &report));
	report_field(report, "id", NULL, optional_bytes(buffer_bytes(&id)));
	report_field(report, "symbols", NULL, value_text(writer->module->source));

	// JSON nests the frames.
	bool is_json = format == REPORT_JSON;
	report_begin_table(report, (struct report_table){"addresses", NULL, columns,
							 is_json ? 1 : ARRAY_LENGTH(columns)});
	VECTOR_FOR_EACH(address, addresses) {
		TRY(look_up(writer, *address) ?: report_check(report));
		(is_json ? write_json_row : write_csv_rows)(report, *address, &writer->frames);
	}
	report_end_table(report);
	return report_finish(report);
}

struct symfold_error *addresses_write(const struct symbol_request *module,
				      const u64_vector *addresses,
				      const struct naming_options *naming,
				      enum report_format format, struct output *output)
{
	SCOPED_VALUE(writer_deinit) struct writer writer = {module, naming};
	TRY(ALLOCATE(writer.functions.recent, RECENT_COUNT));
	TRY(ALLOCATE(writer.files.recent, RECENT_COUNT));
	return format == REPORT_TEXT ? write_text(&writer, addresses, output)
				     : write_table(&writer, addresses, format, output);
}
