#include "symbols/mach_o/mach_o_index.h"

#include "base/cursor.h"
#include "symbols/dwarf/embedded_text.h"
#include "symbols/dwarf/section_list.h"
#include "symbols/mach_o/mach_o.h"

// From <mach-o/nlist.h>.
enum { N_STAB = 0xe0, N_TYPE = 0xe, N_SECT = 0xe, N_EXT = 1 };

static uint64_t end_of(const struct mach_o_section *section)
{
	return saturating_add(section->address, section->size);
}

static bool holds_code_at(const struct mach_o_section *section, uint64_t address)
{
	return section->is_code && address >= section->address && address < end_of(section);
}

// An assembler's label, or what stands for a name that Apple removed from a system library.
static bool is_no_function(struct bytes name)
{
	return !name.size || bytes_starts_with(name, "ltmp") || bytes_is(name, "<redacted>");
}

static struct symfold_error *list_symbols(const struct mach_o *image, symbol_list *out)
{
	// Symbols have no sizes. If nothing says where the stripped functions begin, each name
	// would take in those that follow it.
	bool ends_are_known =
		image->is_dsym || image->has_local_symbols || image->function_starts.size;
	uint64_t name_bytes = 0;
	for (struct cursor rows = cursor_over(image->symbols); cursor_left(&rows);) {
		struct cursor text = cursor_over(bytes_skip(image->strings, cursor_le32(&rows)));
		uint8_t type = cursor_u8(&rows);
		size_t position = (size_t)cursor_u8(&rows) - 1;
		cursor_skip(&rows, 2); // the description
		uint64_t address = cursor_pointer(&rows, image->pointer_size);
		if (type & N_STAB || (type & N_TYPE) != N_SECT ||
		    position >= image->sections.count ||
		    !holds_code_at(&image->sections.items[position], address))
			continue;
		name_bytes += bytes_find(cursor_rest(&text), 0);
		if (name_bytes / LIMIT_SYMBOL_NAME_REREADS > image->strings.size)
			return error_create(ERROR_LIMIT, "the names of its symbols overlap");
		struct bytes name = cursor_cstring(&text);
		if (is_no_function(name))
			continue;
		struct index_symbol symbol = {
			// Compilers put an underscore before every name but an Objective-C
			// method's.
			.name = bytes_skip(name, bytes_starts_with(name, "_")),
			.start = address,
			.size = ends_are_known ? 0 : 1,
			.limit = end_of(&image->sections.items[position]),
			.rank = type & N_EXT ? 2 : 1,
		};
		TRY(vector_push(out, symbol));
	}
	return NULL;
}

// The linker lists every function, named or not, as distances from the one before. So a stripped
// function has bounds, and ends the symbol before it.
static struct symfold_error *add_function_starts(const struct mach_o *image, const intervals *code,
						 struct index_builder *builder)
{
	struct cursor distances = cursor_over(image->function_starts);
	uint64_t next = image->text.address + cursor_uleb128(&distances);
	for (uint64_t distance = 1; distance && !cursor_failed(&distances);) {
		// The lowest bit marks Thumb code; x86 code may begin at any address.
		uint64_t mask = image->is_arm32 ? ~UINT64_C(1) : UINT64_MAX, start = next & mask;
		distance = cursor_left(&distances) ? cursor_uleb128(&distances) : 0;
		next = saturating_add(next, distance);
		if (!intervals_hold(code, start))
			continue;
		uint64_t limit = code->items[intervals_next(code, start)].end;
		TRY(index_builder_add_symbol(
			builder, &(struct index_symbol){.start = start, .limit = limit}));
		TRY(index_builder_add_bounds(builder, start,
					     distance ? MIN_OF(next & mask, limit) : limit, start));
	}
	return NULL;
}

static struct symfold_error *list_sections(const struct mach_o *image, struct section_list *out)
{
	*out = (struct section_list){.longest_name = MACH_O_NAME_BYTES - strlen("__"),
				     .pointer_size = image->pointer_size};
	VECTOR_FOR_EACH(section, &image->sections) {
		struct listed_section listed = {.name = bytes_skip(section->name, strlen("__")),
						.content = section->dwarf};
		// A value of its own keeps it apart from its neighbours, such as the stubs.
		struct interval code = {.start = section->address,
					.end = end_of(section),
					.value = out->code.count};
		if (listed.content.size)
			TRY(vector_push(&out->sections, listed));
		if (holds_code_at(section, section->address))
			TRY(vector_push(&out->code, code));
	}
	return intervals_make_disjoint(&out->code);
}

struct symfold_error *mach_o_index(struct index_job *job)
{
	SCOPED_VALUE(mach_o_deinit) struct mach_o binary = {0};
	SCOPED_VALUE(mach_o_deinit) struct mach_o dsym = {0};
	if (job->files[FILE_BINARY].part.data)
		TRY(mach_o_parse(job->files[FILE_BINARY].part, &binary));
	if (job->files[FILE_DEBUG].part.data)
		TRY(mach_o_parse(job->files[FILE_DEBUG].part, &dsym));

	SCOPED_VALUE(section_list_deinit) struct section_list sections = {0};
	TRY(list_sections(dsym.has_dwarf || !binary.sections.count ? &dsym : &binary, &sections));
	TRY(add_function_starts(&binary, &sections.code, job->builder));
	SCOPED_VALUE(vector_deinit) symbol_list symbols = {0};
	TRY(list_symbols(&dsym, &symbols));
	if (!symbols.count)
		TRY(list_symbols(&binary, &symbols));
	TRY(symbol_list_sort(&symbols));
	return section_list_index(&sections, &symbols, job);
}

struct symfold_error *mach_o_find_source_text(struct bytes content, bool *found)
{
	SCOPED_VALUE(mach_o_deinit) struct mach_o image = {0};
	SCOPED_VALUE(section_list_deinit) struct section_list sections = {0};
	TRY(mach_o_parse(content, &image));
	TRY(list_sections(&image, &sections));
	struct container container = section_list_container(&sections);
	return dwarf_find_source_text(&container, found);
}
