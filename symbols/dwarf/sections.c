#include "symbols/dwarf/sections.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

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

enum { NAME_MOST_BYTES = 32 };

struct reading {
	const struct container *file;
	char names[DEBUG_SECTION_COUNT][NAME_MOST_BYTES];
	struct bytes room_for_info;
	struct debug_sections *out;
};

// One thread must inflate all of .debug_info while the others wait. Having the kernel clear its
// pages on another saves up to two fifths of that time. It is a hint, so failure is ignored.
static void populate(struct bytes room)
{
#ifdef MADV_POPULATE_WRITE
	size_t page_size = sysconf(_SC_PAGESIZE);
	room = bytes_skip(room, -(uintptr_t)room.data % page_size);
	if (room.size >= page_size)
		madvise((void *)room.data, room.size - room.size % page_size, MADV_POPULATE_WRITE);
#endif
}

// The tasks are .debug_info, its pages, and then the other sections.
static struct symfold_error *run_task(void *context, size_t task)
{
	const struct reading *reading = context;
	if (task == DEBUG_INFO + 1) {
		populate(reading->room_for_info);
		return NULL;
	}
	size_t section = task == DEBUG_INFO ? task : task - 1;
	return container_read(reading->file, reading->names[section], 0,
			      &reading->out->of[section]);
}

struct symfold_error *debug_sections_read(const struct container *file, const char *suffix,
					  unsigned jobs, struct debug_sections *out)
{
	if (file->is_big_endian)
		return error_create(ERROR_UNSUPPORTED, "big-endian DWARF is not supported");
	out->pointer_size = file->pointer_size;
	out->image_base = file->image_base;
	struct reading reading = {.file = file, .out = out};
	for (size_t section = 0; section < DEBUG_SECTION_COUNT; section++)
		snprintf(reading.names[section], NAME_MOST_BYTES, "%s%s",
			 debug_section_name(section), suffix);
	jobs = file->reads_in_parallel ? workers_count(jobs) : 1;
	if (jobs > 1 && file->type->reserve)
		reading.room_for_info = file->type->reserve(file->file, reading.names[DEBUG_INFO]);
	return workers_run(jobs, DEBUG_SECTION_COUNT + 1, run_task, &reading);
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
