#include "symbols/dwarf/split_unit.h"

static void release_unit(struct split_finder *finder)
{
	debug_file_close(&finder->file);
	container_close(&finder->container);
}

void split_finder_deinit(struct split_finder *finder)
{
	release_unit(finder);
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

static struct symfold_error *open_place(const struct dwarf_source *source,
					const struct buffer *path, struct container *out)
{
	TRY(buffer_check(path));
	return source->file.type->open(buffer_string(path), out);
}

static struct symfold_error *open_package(const struct dwarf_source *source, size_t position,
					  const struct buffer *path, struct package *out)
{
	const struct container *container = &source->package;
	// The first place is that of the package which the source has open.
	if (position || !container->file) {
		TRY(open_place(source, path, &out->container));
		container = &out->container;
	}
	TRY(debug_sections_read(container, ".dwo", source->jobs, &out->sections));
	return container_read(container, ".debug_cu_index", 0, &out->unit_index);
}

void split_packages_deinit(struct split_packages *packages)
{
	for (size_t i = 0; i < SPLIT_PACKAGE_PLACES; i++)
		container_close(&packages->items[i].container);
}

struct symfold_error *split_packages_seek(struct split_packages *packages,
					  const struct dwarf_source *source)
{
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	for (size_t i = 0; !packages->are_sought && split_package_place(&source->places, i, &path);
	     i++)
		TRY(only_fatal(open_package(source, i, &path, &packages->items[i])));
	packages->are_sought = true;
	return NULL;
}

static struct symfold_error *find_in_packages(struct split_finder *finder,
					      const struct unit *skeleton, struct unit **out)
{
	for (size_t i = 0; i < SPLIT_PACKAGE_PLACES && !*out; i++) {
		struct debug_sections sections;
		if (package_slice(&finder->packages->items[i], skeleton->dwo_id, &sections))
			TRY(only_fatal(find_in_sections(finder, &sections, skeleton, out)));
	}
	return NULL;
}

static struct symfold_error *find_in_file(struct split_finder *finder, const struct unit *skeleton,
					  struct unit **out)
{
	release_unit(finder);
	struct debug_sections sections;
	TRY(open_place(finder->source, &finder->path, &finder->container));
	TRY(debug_sections_read(&finder->container, ".dwo", 1, &sections));
	// gcc gives each type unit a section of that name too.
	for (size_t next = 1; sections.of[DEBUG_INFO].size; next++) {
		TRY(find_in_sections(finder, &sections, skeleton, out));
		if (*out)
			break;
		TRY(container_read(&finder->container, ".debug_info.dwo", next,
				   &sections.of[DEBUG_INFO]));
	}
	return NULL;
}

struct symfold_error *split_finder_find(struct split_finder *finder, const struct unit *skeleton,
					struct buffer *missing_units, struct unit **out)
{
	*out = NULL;
	TRY(find_in_packages(finder, skeleton, out));

	struct split_name unit = {.directory = BYTES_LITERAL("")};
	TRY(entry_string(skeleton, &skeleton->root, AT_DWO_NAME, &unit.name));
	if (!bytes_starts_with(unit.name, "/"))
		TRY(entry_string(skeleton, &skeleton->root, AT_DIRECTORY, &unit.directory));
	for (size_t i = 0;
	     !*out && split_unit_place(&finder->source->places, unit, i, &finder->path); i++)
		TRY(only_fatal(find_in_file(finder, skeleton, out)));
	if (!*out)
		split_list_unit(missing_units, unit);
	return buffer_check(missing_units);
}
