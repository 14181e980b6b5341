#include "symbols/dwarf/split_unit.h"

#include "base/text.h"

static void release_unit(struct split_finder *finder)
{
	debug_file_close(&finder->file);
	elf_file_destroy(TAKE(finder->elf));
}

void split_finder_deinit(struct split_finder *finder)
{
	release_unit(finder);
	for (size_t i = 0; i < SPLIT_MOST_PACKAGES; i++)
		elf_file_destroy(finder->packages[i].elf);
	buffer_deinit(&finder->path);
}

// A place that holds nothing of use is just not the place.
static struct symfold_error *only_fatal(struct symfold_error *err)
{
	if (error_is_fatal(err))
		return err;
	error_destroy(err);
	return NULL;
}

static struct symfold_error *find_in_sections(struct split_finder *finder,
					      const struct debug_sections *sections,
					      const struct unit *skeleton, struct unit **out)
{
	struct debug_file *file = &finder->file;
	debug_file_close(file);
	file->sections = *sections;
	file->is_split = true;
	TRY(debug_file_open(file));
	for (;;) {
		SCOPED(dwarf_dealloc_die) Dwarf_Die root = NULL;
		struct unit *unit;
		TRY(debug_file_next_unit(file, &root));
		if (!root)
			return NULL;
		TRY(debug_file_unit_of(file, root, &unit));
		if (die_tag(file, root) == DW_TAG_compile_unit &&
		    unit->dwo_id == skeleton->dwo_id) {
			unit->skeleton = skeleton;
			*out = unit;
			return NULL;
		}
	}
}

static enum debug_section section_of_column(uint32_t column, unsigned version)
{
	switch (column) {
	case DW_SECT_INFO:
		return DEBUG_INFO;
	case DW_SECT_ABBREV:
		return DEBUG_ABBREV;
	case DW_SECT_STR_OFFSETS:
		return DEBUG_STR_OFFSETS;
	case DW_SECT_RNGLISTS:
		return version >= 5 ? DEBUG_RNGLISTS : DEBUG_SECTION_COUNT;
	default:
		return DEBUG_SECTION_COUNT;
	}
}

// Narrows the sections to one unit's parts, so that they read as a .dwo file
// would. DWARF 5, section 7.3.5.3.
static bool slice_package(const struct split_package *package, uint64_t id,
			  struct debug_sections *out)
{
	struct cursor cursor = cursor_over(package->unit_index);
	unsigned version = cursor_le32(&cursor);
	uint64_t column_count = cursor_le32(&cursor);
	uint64_t row_count = cursor_le32(&cursor);
	uint64_t slot_count = cursor_le32(&cursor);
	const uint8_t *ids = cursor_array(&cursor, slot_count, 8).data;
	const uint8_t *rows = cursor_array(&cursor, slot_count, 4).data;
	const uint8_t *columns = cursor_array(&cursor, column_count, 4).data;
	const uint8_t *offsets = cursor_array(&cursor, row_count * column_count, 4).data;
	const uint8_t *sizes = cursor_array(&cursor, row_count * column_count, 4).data;
	if (cursor_failed(&cursor))
		return false;

	uint64_t row = 0;
	for (uint64_t tries = 0; tries < slot_count && !row; tries++) {
		uint64_t slot = (id + tries * (id >> 32 | 1)) & (slot_count - 1);
		if (!load_le32(rows + 4 * slot))
			return false;
		if (load_le64(ids + 8 * slot) == id)
			row = load_le32(rows + 4 * slot);
	}
	if (!row || row > row_count)
		return false;
	*out = package->sections;
	for (uint64_t i = 0; i < column_count; i++) {
		enum debug_section section = section_of_column(load_le32(columns + 4 * i), version);
		uint64_t cell = 4 * ((row - 1) * column_count + i);
		if (section != DEBUG_SECTION_COUNT &&
		    !bytes_slice(package->sections.of[section], load_le32(offsets + cell),
				 load_le32(sizes + cell), &out->of[section]))
			return false;
	}
	return true;
}

static struct symfold_error *open_package(struct split_finder *finder, const char *stem,
					  const char *suffix, struct split_package *out)
{
	if (!stem || !*stem)
		return NULL;
	buffer_clear(&finder->path);
	buffer_printf(&finder->path, "%s%s", stem, suffix);
	TRY(buffer_check(&finder->path));
	TRY(elf_file_open(buffer_string(&finder->path), &out->elf));
	TRY(debug_sections_read(out->elf, ".dwo", &out->sections));
	return elf_file_read_named(out->elf, ".debug_cu_index", &out->unit_index);
}

static struct symfold_error *find_in_packages(struct split_finder *finder,
					      const struct unit *skeleton, struct unit **out)
{
	const struct indexer_request *request = finder->request;
	const char *stems[SPLIT_MOST_PACKAGES] = {request->package, request->binary,
						  request->debug_file};
	for (size_t i = 0; i < SPLIT_MOST_PACKAGES && !finder->has_sought_packages; i++)
		TRY(only_fatal(
			open_package(finder, stems[i], i ? ".dwp" : "", &finder->packages[i])));
	finder->has_sought_packages = true;

	for (size_t i = 0; i < SPLIT_MOST_PACKAGES && !*out; i++) {
		struct debug_sections sections;
		if (slice_package(&finder->packages[i], skeleton->dwo_id, &sections))
			TRY(only_fatal(find_in_sections(finder, &sections, skeleton, out)));
	}
	return NULL;
}

static struct symfold_error *find_in_file(struct split_finder *finder, const struct unit *skeleton,
					  struct unit **out)
{
	release_unit(finder);
	struct debug_sections sections;
	TRY(buffer_check(&finder->path));
	TRY(elf_file_open(buffer_string(&finder->path), &finder->elf));
	TRY(debug_sections_read(finder->elf, ".dwo", &sections));
	TRY(find_in_sections(finder, &sections, skeleton, out));
	// gcc gives each type unit a section of that name too.
	const struct elf_section *first = elf_file_find(finder->elf, ".debug_info.dwo");
	VECTOR_FOR_EACH(section, &finder->elf->sections) {
		if (*out || section == first || strcmp(section->name, ".debug_info.dwo") != 0)
			continue;
		TRY(elf_file_read(finder->elf, section, &sections.of[DEBUG_INFO]));
		TRY(find_in_sections(finder, &sections, skeleton, out));
	}
	return NULL;
}

static struct symfold_error *try_path(struct split_finder *finder, struct bytes root,
				      struct bytes directory, struct bytes name,
				      const struct unit *skeleton, struct unit **out)
{
	if (*out)
		return NULL;
	buffer_clear(&finder->path);
	buffer_printf(&finder->path, "%.*s%s%.*s%s%.*s", BYTES_FORMAT(root), root.size ? "/" : "",
		      BYTES_FORMAT(directory), directory.size ? "/" : "", BYTES_FORMAT(name));
	return only_fatal(find_in_file(finder, skeleton, out));
}

struct symfold_error *split_finder_find(struct split_finder *finder, const struct unit *skeleton,
					struct unit **out)
{
	*out = NULL;
	TRY(find_in_packages(finder, skeleton, out));

	const struct indexer_request *request = finder->request;
	struct bytes name, directory = {0}, none = {0};
	TRY(entry_string(skeleton, &skeleton->root, AT_DWO_NAME, &name));
	if (!bytes_starts_with(name, "/"))
		TRY(entry_string(skeleton, &skeleton->root, AT_DIRECTORY, &directory));
	for (size_t i = 0; i < request->sysroot_count; i++)
		TRY(try_path(finder, bytes_of_string(request->sysroots[i]), directory, name,
			     skeleton, out));
	TRY(try_path(finder, none, directory, name, skeleton, out));

	const char *neighbours[] = {request->binary, request->debug_file};
	for (size_t i = 0; i < ARRAY_LENGTH(neighbours); i++) {
		struct bytes path = bytes_of_string(neighbours[i]);
		if (!path.size)
			continue;
		struct bytes beside = bytes_head(path, path.size - text_base_name(path).size);
		TRY(try_path(finder, none, beside, name, skeleton, out));
		TRY(try_path(finder, none, beside, text_base_name(name), skeleton, out));
	}
	return NULL;
}
