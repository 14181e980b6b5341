#include "symbols/dwarf/embedded_text.h"

#include "symbols/dwarf/line_program.h"

static struct symfold_error *search_sections(const struct container *file, const char *name,
					     struct debug_sections *sections, bool *found)
{
	for (size_t position = 0;; position++) {
		TRY(container_read(file, name, position, &sections->of[DEBUG_LINE]));
		if (!sections->of[DEBUG_LINE].size)
			return NULL;
		if (file->is_big_endian)
			return error_create(ERROR_UNSUPPORTED, "big-endian DWARF is not supported");
		TRY(line_programs_find_source_text(sections, found));
	}
}

struct symfold_error *dwarf_find_source_text(const struct container *file, bool *found)
{
	struct debug_sections sections = {0};
	static const enum debug_section needed[] = {DEBUG_LINE, DEBUG_LINE_STR, DEBUG_STR};
	for (size_t i = 0; i < ARRAY_LENGTH(needed); i++)
		TRY(container_read(file, debug_section_name(needed[i]), 0,
				   &sections.of[needed[i]]));
	// Texts are among these strings, and only the line programs tell them from paths.
	if (sections.of[DEBUG_LINE_STR].size && !sections.of[DEBUG_LINE].size)
		return error_create(ERROR_DAMAGED, "it has .debug_line_str but no .debug_line");
	TRY(search_sections(file, ".debug_line", &sections, found));
	return search_sections(file, ".debug_line.dwo", &sections, found);
}
