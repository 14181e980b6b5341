#include "symbols/dwarf/sections.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/workers.h"

// Below this, starting threads costs more than they save.
enum { PARALLEL_FROM_BYTES = 1 << 20 };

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
	struct elf_file *file;
	const char *suffix;
	struct debug_sections *out;
};

static struct symfold_error *read_one(void *context, size_t section)
{
	const struct reading *reading = context;
	char name[32];
	snprintf(name, sizeof(name), "%s%s", debug_section_name(section), reading->suffix);
	return elf_file_read_named(reading->file, name, &reading->out->of[section]);
}

struct symfold_error *debug_sections_read(struct elf_file *file, const char *suffix,
					  struct debug_sections *out)
{
	if (!elf_file_is_little_endian(file))
		return error_create(ERROR_UNSUPPORTED, "big-endian DWARF is not supported");
	out->pointer_size = elf_file_pointer_size(file);
	// Inflating .debug_info takes as long as all the others, so two threads are enough.
	bool is_parallel = file->header.e_type != ET_REL && file->image.size >= PARALLEL_FROM_BYTES;
	return workers_run(is_parallel ? MIN_OF(workers_count(0), 2) : 1, DEBUG_SECTION_COUNT,
			   read_one, &(struct reading){file, suffix, out});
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
