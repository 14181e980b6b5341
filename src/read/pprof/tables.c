#include "read/pprof/tables.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/text.h"

void pprof_tables_deinit(struct pprof_tables *tables)
{
	vector_deinit(&tables->strings);
	map_deinit(&tables->mapping_of_id);
	map_deinit(&tables->function_of_id);
	map_deinit(&tables->location_of_id);
	vector_deinit(&tables->functions);
	vector_deinit(&tables->mappings);
	stack_table_deinit(&tables->locations);
}

struct symfold_error *pprof_tables_string(const struct pprof_tables *tables, uint64_t index,
					  struct bytes *out)
{
	if (index >= tables->strings.count)
		return error_create(ERROR_DAMAGED, "the profile has no string %" PRIu64, index);
	*out = tables->strings.items[index];
	return NULL;
}

static struct symfold_error *add_string(struct pprof_tables *tables, struct bytes text)
{
	if (text.size > LIMIT_NAME_BYTES)
		return error_name_too_long();
	return vector_push(&tables->strings, text);
}

static struct symfold_error *read_numbers(struct bytes message, struct protobuf_numbers *out)
{
	return protobuf_read_numbers(message, out)
		       ? NULL
		       : error_create(ERROR_DAMAGED, "a table of the profile is damaged");
}

static enum module_kind kind_of(struct bytes path)
{
	if (bytes_starts_with(path, "[kernel.") || bytes_ends_with(path, ".sys"))
		return MODULE_KERNEL;
	return bytes_is(path, "[jit]") ? MODULE_JIT : MODULE_NATIVE;
}

static struct symfold_error *add_mapping(struct pprof_tables *tables, struct bytes message)
{
	struct protobuf_numbers fields;
	struct bytes path, id;
	TRY(read_numbers(message, &fields));
	TRY(pprof_tables_string(tables, fields.of[PPROF_MAPPING_FILE], &path));
	TRY(pprof_tables_string(tables, fields.of[PPROF_MAPPING_BUILD_ID], &id));
	struct module module = {
		.kind = kind_of(path),
		.map_start = fields.of[PPROF_MAPPING_START],
		.map_size = fields.of[PPROF_MAPPING_LIMIT] - fields.of[PPROF_MAPPING_START],
		.map_offset = fields.of[PPROF_MAPPING_OFFSET],
	};
	SCOPED_VALUE(buffer_deinit) struct buffer id_name = {0};
	if (!identity_parse(id, &id_name, &module.id))
		module.id = (struct identity){0};
	// Some profilers leave the naming to whoever reads the profile.
	if (module.id.kind == IDENTITY_BUILD_ID && module.kind == MODULE_NATIVE &&
	    !fields.of[PPROF_MAPPING_HAS_FUNCTIONS])
		module.form = FORM_ELF;
	TRY(trace_keep_text(tables->trace, text_base_name(path), &module.name));
	TRY(trace_keep_text(tables->trace, path, &module.path));

	struct pprof_mapping mapping = {NO_ID, module.map_start - module.map_offset};
	if (*module.name)
		TRY(trace_add_module(tables->trace, module, &mapping.module));
	TRY(map_set(&tables->mapping_of_id, fields.of[PPROF_ID], tables->mappings.count));
	return vector_push(&tables->mappings, mapping);
}

static struct symfold_error *add_function(struct pprof_tables *tables, struct bytes message)
{
	struct protobuf_numbers fields;
	struct bytes name, system_name, file;
	TRY(read_numbers(message, &fields));
	TRY(pprof_tables_string(tables, fields.of[PPROF_FUNCTION_NAME], &name));
	TRY(pprof_tables_string(tables, fields.of[PPROF_FUNCTION_SYSTEM_NAME], &system_name));
	TRY(pprof_tables_string(tables, fields.of[PPROF_FUNCTION_FILE], &file));
	// A name that equals the system's has not been demangled yet.
	name = name.size ? name : system_name;
	bool is_mangled = bytes_equal(name, system_name) &&
			  (bytes_starts_with(name, "_Z") || bytes_starts_with(name, "_R"));
	struct named_frame frame = {.spelling = is_mangled ? SPELLING_STORED : SPELLING_FINAL};
	TRY(string_pool_intern(&tables->trace->strings, name, &frame.function));
	TRY(string_pool_intern(&tables->trace->strings, file, &frame.file));
	TRY(map_set(&tables->function_of_id, fields.of[PPROF_ID], tables->functions.count));
	return vector_push(&tables->functions, frame);
}

static struct symfold_error *push_frame(struct pprof_tables *tables, struct named_frame frame)
{
	uint32_t id;
	TRY(trace_add_frame(tables->trace, frame, &id));
	return vector_push(&tables->locations.frames, id);
}

static struct symfold_error *read_line(const struct pprof_tables *tables, struct bytes message,
				       struct named_frame *frame)
{
	struct protobuf_numbers fields;
	TRY(read_numbers(message, &fields));
	uint64_t id = fields.of[PPROF_LINE_FUNCTION], line = fields.of[PPROF_LINE_NUMBER];
	uint32_t index = map_find_id(&tables->function_of_id, id);
	if (id && index == NO_ID)
		return error_create(ERROR_DAMAGED, "the profile has no function %" PRIu64, id);
	struct named_frame named =
		id && index != NO_ID ? tables->functions.items[index] : (struct named_frame){0};
	named.module = frame->module;
	named.offset = frame->offset;
	named.line = line <= UINT32_MAX ? (uint32_t)line : 0;
	*frame = named;
	return NULL;
}

static struct symfold_error *add_location(struct pprof_tables *tables, struct bytes message)
{
	struct protobuf_numbers fields;
	TRY(read_numbers(message, &fields));
	struct named_frame frame = {.module = NO_ID, .offset = fields.of[PPROF_LOCATION_ADDRESS]};
	uint32_t mapping = map_find_id(&tables->mapping_of_id, fields.of[PPROF_LOCATION_MAPPING]);
	if (mapping != NO_ID) {
		frame.module = tables->mappings.items[mapping].module;
		frame.offset -= tables->mappings.items[mapping].bias;
	}

	// Each line but the last was inlined into the next.
	struct cursor cursor = cursor_over(message);
	bool has_line = false;
	for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
		if (field.number != PPROF_LOCATION_LINE)
			continue;
		frame.inlined = true;
		if (has_line)
			TRY(push_frame(tables, frame));
		TRY(read_line(tables, field.bytes, &frame));
		has_line = true;
	}
	uint32_t index;
	TRY(push_frame(tables, frame));
	TRY(stack_table_close(&tables->locations, &index));
	return map_set(&tables->location_of_id, fields.of[PPROF_ID], index);
}

struct symfold_error *pprof_tables_read(struct pprof_tables *tables, struct bytes profile)
{
	// Each table refers to those before it here, whatever their order in the file.
	static const struct {
		unsigned number;
		struct symfold_error *(*add)(struct pprof_tables *tables, struct bytes message);
	} passes[] = {
		{PPROF_STRING, add_string},
		{PPROF_MAPPING, add_mapping},
		{PPROF_FUNCTION, add_function},
		{PPROF_LOCATION, add_location},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(passes); i++) {
		struct cursor cursor = cursor_over(profile);
		for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
			if (field.number == passes[i].number)
				TRY(passes[i].add(tables, field.bytes));
		}
		if (cursor_failed(&cursor))
			return cursor_error(&cursor, "the pprof profile");
	}
	return NULL;
}
