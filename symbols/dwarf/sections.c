#include "symbols/dwarf/sections.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/workers.h"

const char *debug_section_name(enum debug_section section)
{
	static const char *const names[DEBUG_SECTION_COUNT] = {
		[DEBUG_INFO] = ".debug_info",
		[DEBUG_STR] = ".debug_str",
		[DEBUG_LINE] = ".debug_line",
		[DEBUG_RNGLISTS] = ".debug_rnglists",
		[DEBUG_RANGES] = ".debug_ranges",
		[DEBUG_ABBREV] = ".debug_abbrev",
		[DEBUG_STR_OFFSETS] = ".debug_str_offsets",
		[DEBUG_LINE_STR] = ".debug_line_str",
		[DEBUG_ADDR] = ".debug_addr",
	};
	return names[section];
}

struct reading {
	const struct container *file;
	const char *suffix;
	struct debug_sections *out;
};

static struct symfold_error *read_one(void *context, size_t section)
{
	const struct reading *reading = context;
	char name[32];
	snprintf(name, sizeof(name), "%s%s", debug_section_name(section), reading->suffix);
	return container_read(reading->file, name, 0, &reading->out->of[section]);
}

struct symfold_error *debug_sections_read(const struct container *file, const char *suffix,
					  unsigned jobs, struct debug_sections *out)
{
	if (file->is_big_endian)
		return error_create(ERROR_UNSUPPORTED, "big-endian DWARF is not supported");
	out->pointer_size = file->pointer_size;
	out->image_base = file->image_base;
	return workers_run(file->reads_in_parallel ? jobs : 1, DEBUG_SECTION_COUNT, read_one,
			   &(struct reading){file, suffix, out});
}

struct symfold_error *debug_sections_string(const struct debug_sections *sections,
					    enum debug_section section, uint64_t offset,
					    struct bytes *out)
{
	struct cursor cursor = cursor_over(sections->of[section]);
	cursor_seek(&cursor, offset);
	*out = cursor_cstring(&cursor);
	if (cursor_failed(&cursor))
		return error_create(ERROR_DAMAGED, "%s has no string at %#" PRIx64,
				    debug_section_name(section), offset);
	return NULL;
}

struct symfold_error *debug_sections_element(const struct debug_sections *sections,
					     enum debug_section section, uint64_t base,
					     uint64_t position, unsigned size, uint64_t *out)
{
	struct cursor cursor = cursor_over(sections->of[section]);
	cursor_seek(&cursor, base);
	cursor_array(&cursor, position, size);
	*out = cursor_pointer(&cursor, size);
	if (cursor_failed(&cursor))
		return error_create(ERROR_DAMAGED, "%s has no element %" PRIu64 " after %#" PRIx64,
				    debug_section_name(section), position, base);
	return NULL;
}
