#include "write/pprof.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>

#include "base/map.h"
#include "base/text.h"
#include "write/protobuf.h"

// Each module gets a range of made-up addresses of this many bits, unless its
// offsets are addresses already.
enum { MAPPING_BITS = 40 };
enum { GZIP_LEVEL = 3 };

// A frame with the frames that it was inlined into. Its id is its index plus one.
struct location {
	uint32_t frame;
	uint32_t outer; // a location's index, or NO_ID
	bool used;
};

struct mapping {
	uint32_t id; // 0 if unused
	uint64_t lowest, highest;
};

struct writer {
	const struct view *view;
	struct buffer out, message, part;
	struct string_pool strings;
	VECTOR(struct location) locations;
	struct map location_of_key, function_of_key;
	VECTOR(struct mapping) mappings; // by module
	u32_vector sample;
};

static void writer_deinit(struct writer *writer)
{
	buffer_deinit(&writer->out);
	buffer_deinit(&writer->message);
	buffer_deinit(&writer->part);
	string_pool_deinit(&writer->strings);
	vector_deinit(&writer->locations);
	map_deinit(&writer->location_of_key);
	map_deinit(&writer->function_of_key);
	vector_deinit(&writer->mappings);
	vector_deinit(&writer->sample);
}

static struct symfold_error *put_text(struct writer *writer, struct buffer *out, unsigned field,
				      const char *text)
{
	uint32_t index;
	TRY(string_pool_intern(&writer->strings, bytes_of_string(text), &index));
	protobuf_put_number(out, field, index);
	return NULL;
}

static const char *text_of(const struct writer *writer, uint32_t name)
{
	return (const char *)writer->view->names[name].data;
}

static struct symfold_error *put_type(struct writer *writer, const char *name, const char *unit)
{
	TRY(put_text(writer, &writer->message, PPROF_TYPE_NAME, name));
	TRY(put_text(writer, &writer->message, PPROF_TYPE_UNIT, unit));
	protobuf_put_message(&writer->out, PPROF_SAMPLE_TYPE, &writer->message);
	return NULL;
}

static bool has_count_column(const struct view *view)
{
	return view->profile->has_counts && strcmp(view->unit, "samples");
}

static struct symfold_error *put_types(struct writer *writer)
{
	const struct view *view = writer->view;
	if (view->weight_scale != 1)
		return put_type(writer, "samples", PPROF_THOUSANDTHS_UNIT);
	if (!strcmp(view->unit, "samples"))
		return put_type(writer, "samples", "count");
	if (has_count_column(view))
		TRY(put_type(writer, "samples", "count"));
	return put_type(writer, view->event, strcmp(view->unit, "ns") ? view->unit : "nanoseconds");
}

static struct symfold_error *push_location(struct writer *writer, uint32_t frame)
{
	const struct frame *frames = writer->view->frames;
	struct location location = {frame, NO_ID};
	if (frames[frame].flags & FRAME_INLINED && writer->sample.count) {
		uint32_t last = *vector_last(&writer->sample);
		const struct frame *caller = &frames[writer->locations.items[last].frame];
		// A filter may have taken its own caller away.
		if (caller->module == frames[frame].module &&
		    caller->offset == frames[frame].offset) {
			location.outer = last;
			writer->sample.count--;
		}
	}
	uint64_t *id;
	TRY(map_slot(&writer->location_of_key, map_key(location.outer, frame), &id));
	if (!*id) {
		*id = writer->locations.count + 1;
		TRY(vector_push(&writer->locations, location));
	}
	return vector_push(&writer->sample, (uint32_t)*id - 1);
}

static struct symfold_error *put_label(struct writer *writer, const char *key, uint32_t id)
{
	char text[16];
	if (id == NO_ID)
		return NULL;
	snprintf(text, sizeof(text), "%" PRIu32, id);
	TRY(put_text(writer, &writer->part, PPROF_LABEL_KEY, key));
	TRY(put_text(writer, &writer->part, PPROF_LABEL_TEXT, text));
	protobuf_put_message(&writer->message, PPROF_SAMPLE_LABEL, &writer->part);
	return NULL;
}

static struct symfold_error *put_sample(struct writer *writer, const struct view_row *row)
{
	const struct view *view = writer->view;
	struct stack stack = stack_table_get(view->stacks, row->stack);
	if (row->weight > INT64_MAX || row->count > INT64_MAX)
		return error_create(ERROR_LIMIT, "a weight is too large for pprof's 63 bits");
	writer->sample.count = 0;
	if (row->root != NO_ID || !stack.depth)
		TRY(push_location(writer, row->root != NO_ID ? row->root : view->no_frame));
	for (size_t i = 0; i < stack.depth; i++)
		TRY(push_location(writer, stack.frames[i]));
	for (size_t i = writer->sample.count; i--;) {
		writer->locations.items[writer->sample.items[i]].used = true;
		protobuf_put_varint(&writer->part, writer->sample.items[i] + 1);
	}
	protobuf_put_message(&writer->message, PPROF_SAMPLE_LOCATION, &writer->part);
	if (has_count_column(view))
		protobuf_put_varint(&writer->part, row->count);
	protobuf_put_varint(&writer->part, row->weight);
	protobuf_put_message(&writer->message, PPROF_SAMPLE_VALUE, &writer->part);
	TRY(put_label(writer, "pid", view->profile->threads.items[row->thread].pid));
	TRY(put_label(writer, "tid", view->profile->threads.items[row->thread].tid));
	protobuf_put_message(&writer->out, PPROF_SAMPLE, &writer->message);
	return NULL;
}

// NULL for a frame in no module.
static struct mapping *mapping_of(const struct writer *writer, const struct frame *frame)
{
	if (frame->module == NO_ID ||
	    writer->view->profile->modules.items[frame->module].kind == MODULE_UNKNOWN)
		return NULL;
	return &writer->mappings.items[frame->module];
}

static uint64_t address_of(const struct mapping *mapping, uint64_t offset)
{
	bool is_address = !mapping || mapping->highest >> MAPPING_BITS;
	return is_address ? offset : ((uint64_t)mapping->id << MAPPING_BITS) + offset;
}

static struct symfold_error *put_mappings(struct writer *writer)
{
	const struct profile *profile = writer->view->profile;
	SCOPED_VALUE(vector_deinit) u32_vector used = {0};
	TRY(vector_resize(&writer->mappings, profile->modules.count));
	VECTOR_FOR_EACH(location, &writer->locations) {
		const struct frame *frame = &writer->view->frames[location->frame];
		struct mapping *mapping = mapping_of(writer, frame);
		if (mapping && !mapping->id) {
			TRY(vector_push(&used, frame->module));
			*mapping = (struct mapping){(uint32_t)used.count, frame->offset};
		}
		if (mapping) {
			mapping->lowest = MIN_OF(mapping->lowest, frame->offset);
			mapping->highest = MAX_OF(mapping->highest, frame->offset);
		}
	}
	VECTOR_FOR_EACH(index, &used) {
		const struct profile_module *module = &profile->modules.items[*index];
		const struct mapping *mapping = &writer->mappings.items[*index];
		struct buffer *message = &writer->message;
		uint64_t first = mapping->highest >> MAPPING_BITS ? mapping->lowest : 0;
		protobuf_put_number(message, PPROF_ID, mapping->id);
		protobuf_put_number(message, PPROF_MAPPING_START, address_of(mapping, first));
		protobuf_put_number(message, PPROF_MAPPING_LIMIT,
				    saturating_add(address_of(mapping, mapping->highest), 1));
		protobuf_put_number(message, PPROF_MAPPING_OFFSET, first);
		const char *name = text_of(writer, module->name),
			   *path = text_of(writer, module->path);
		TRY(put_text(writer, message, PPROF_MAPPING_FILE,
			     bytes_is(text_base_name(bytes_of_string(path)), name) ? path : name));
		TRY(put_text(writer, message, PPROF_MAPPING_BUILD_ID, text_of(writer, module->id)));
		// Otherwise pprof would name the code again, from whatever file has that path.
		for (unsigned has = PPROF_MAPPING_HAS_FUNCTIONS; has <= PPROF_MAPPING_HAS_INLINES;
		     has++)
			protobuf_put_number(message, has, true);
		protobuf_put_message(&writer->out, PPROF_MAPPING, message);
	}
	return NULL;
}

static struct symfold_error *put_line(struct writer *writer, const struct frame *frame)
{
	uint64_t *id;
	TRY(map_slot(&writer->function_of_key, map_key(frame->name, frame->file), &id));
	if (!*id) {
		*id = writer->function_of_key.entries.count;
		protobuf_put_number(&writer->part, PPROF_ID, *id);
		TRY(put_text(writer, &writer->part, PPROF_FUNCTION_NAME,
			     text_of(writer, frame->name)));
		TRY(put_text(writer, &writer->part, PPROF_FUNCTION_FILE,
			     text_of(writer, frame->file)));
		protobuf_put_message(&writer->out, PPROF_FUNCTION, &writer->part);
	}
	protobuf_put_number(&writer->part, PPROF_LINE_FUNCTION, *id);
	protobuf_put_number(&writer->part, PPROF_LINE_NUMBER, frame->line);
	protobuf_put_message(&writer->message, PPROF_LOCATION_LINE, &writer->part);
	return NULL;
}

static struct symfold_error *put_location(struct writer *writer, uint32_t index)
{
	const struct location *locations = writer->locations.items;
	const struct frame *frames = writer->view->frames, *frame = &frames[locations[index].frame];
	const struct mapping *mapping = mapping_of(writer, frame);
	protobuf_put_number(&writer->message, PPROF_ID, index + 1);
	protobuf_put_number(&writer->message, PPROF_LOCATION_MAPPING, mapping ? mapping->id : 0);
	protobuf_put_number(&writer->message, PPROF_LOCATION_ADDRESS,
			    address_of(mapping, frame->offset));
	for (; index != NO_ID; index = locations[index].outer)
		TRY(put_line(writer, &frames[locations[index].frame]));
	protobuf_put_message(&writer->out, PPROF_LOCATION, &writer->message);
	return NULL;
}

static struct symfold_error *write_gzip(struct bytes data, struct output *output)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
	size_t most = compressor ? libdeflate_gzip_compress_bound(compressor, data.size) : 0;
	SCOPED(free) void *packed = compressor ? malloc(most) : NULL;
	if (packed)
		output_write(output,
			     bytes_of(packed, libdeflate_gzip_compress(compressor, data.data,
								       data.size, packed, most)));
	libdeflate_free_compressor(compressor);
	return packed ? NULL : error_no_memory();
}

struct symfold_error *pprof_write(const struct view *view, struct monitor *monitor,
				  struct output *output)
{
	SCOPED_VALUE(writer_deinit) struct writer writer = {view};
	TRY(put_types(&writer));
	for (size_t i = 0; i < view->rows.count; i++) {
		if (i % 4096 == 0)
			TRY(monitor_progress(monitor, "writing", i, view->rows.count));
		TRY(put_sample(&writer, &view->rows.items[i]));
	}
	TRY(put_mappings(&writer));
	for (uint32_t i = 0; i < writer.locations.count; i++) {
		if (writer.locations.items[i].used)
			TRY(put_location(&writer, i));
	}
	if (view->profile->start_unix_ns > 0)
		protobuf_put_number(&writer.out, PPROF_TIME_NANOS,
				    saturating_add((uint64_t)view->profile->start_unix_ns,
						   (uint64_t)view->start_ns));
	protobuf_put_number(&writer.out, PPROF_DURATION_NANOS,
			    (uint64_t)(view->end_ns - view->start_ns));
	for (uint32_t i = 0; i < string_pool_count(&writer.strings); i++)
		protobuf_put_bytes(&writer.out, PPROF_STRING,
				   string_pool_bytes(&writer.strings, i));
	TRY(buffer_check(&writer.out));
	return write_gzip(buffer_bytes(&writer.out), output);
}
