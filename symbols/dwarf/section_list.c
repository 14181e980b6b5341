#include "symbols/dwarf/section_list.h"

#include <libdeflate.h>

#include "base/cursor.h"
#include "base/decompress.h"
#include "symbols/dwarf/dwarf_index.h"

void section_list_deinit(struct section_list *list)
{
	VECTOR_FOR_EACH(section, &list->sections)
		free(section->inflated);
	vector_deinit(&list->sections);
	vector_deinit(&list->code);
}

// GNU's older form: "ZLIB", the size as a big-endian number, and a zlib stream.
static struct symfold_error *inflate_section(struct listed_section *section)
{
	struct cursor cursor = cursor_over(section->content);
	bool has_magic = bytes_is(cursor_bytes(&cursor, strlen("ZLIB")), "ZLIB");
	uint64_t size = __builtin_bswap64(cursor_le64(&cursor));
	if (!has_magic || cursor_failed(&cursor))
		return error_create(ERROR_DAMAGED, "it has no compression header");
	TRY(decompress_check_expansion(section->content.size, size));
	SCOPED(free) uint8_t *inflated = size < SIZE_MAX ? malloc(size + 1) : NULL;
	if (!inflated)
		return error_create(ERROR_LIMIT, "it is too large for the memory at hand");
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	if (!inflater)
		return error_no_memory();
	struct bytes packed = cursor_rest(&cursor);
	bool is_whole = !libdeflate_zlib_decompress(inflater, packed.data, packed.size, inflated,
						    size, NULL);
	libdeflate_free_decompressor(inflater);
	if (!is_whole)
		return error_create(ERROR_DAMAGED, "its compressed data is damaged");
	section->content = bytes_of(inflated, size);
	section->inflated = TAKE(inflated);
	return NULL;
}

static bool is_compressed(const struct listed_section *section)
{
	return bytes_starts_with(section->name, "z");
}

static struct listed_section *find_section(const struct section_list *list, const char *elf_name)
{
	struct bytes name = bytes_skip(bytes_of_string(elf_name), strlen("."));
	VECTOR_FOR_EACH(section, &list->sections) {
		size_t mark = is_compressed(section);
		if (bytes_equal(bytes_skip(section->name, mark),
				bytes_head(name, list->longest_name - mark)))
			return section;
	}
	return NULL;
}

static struct symfold_error *read_section(void *list, const char *name, size_t position,
					  struct bytes *out)
{
	struct listed_section *section = position ? NULL : find_section(list, name);
	struct symfold_error *err = section && is_compressed(section) && !section->inflated
					    ? inflate_section(section)
					    : NULL;
	*out = section && !err ? section->content : BYTES_LITERAL("");
	return err ? error_wrap(err, "section %s", name) : NULL;
}

static struct symfold_error *refuse_split_file(const char *path, struct container *out)
{
	return error_create(ERROR_UNSUPPORTED, "split DWARF is read only for ELF files");
}

struct container section_list_container(struct section_list *list)
{
	static const struct container_type type = {.open = refuse_split_file, .read = read_section};
	return (struct container){.type = &type,
				  .file = list,
				  .pointer_size = list->pointer_size,
				  .image_base = list->image_base};
}

struct symfold_error *section_list_index(struct section_list *list, const symbol_list *symbols,
					 struct index_job *job)
{
	VECTOR_FOR_EACH(symbol, symbols)
		TRY(index_builder_add_symbol(job->builder, symbol));
	if (job->skips_dwarf || !find_section(list, ".debug_info"))
		return NULL;
	TRY(intervals_make_disjoint(&list->code));
	struct dwarf_source source = {
		.file = section_list_container(list),
		.code = &list->code,
		.symbols = symbols,
		.jobs = job->jobs,
	};
	struct symfold_error *err = dwarf_index(&source, job->builder, &job->missing_units);
	return index_job_tolerate(
		job, err ? error_wrap(err, "some or all of its DWARF cannot be read") : NULL);
}
