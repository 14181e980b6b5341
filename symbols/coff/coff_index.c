#include "symbols/coff/coff_index.h"

#include "symbols/coff/coff.h"
#include "symbols/dwarf/embedded_text.h"
#include "symbols/dwarf/section_list.h"
#include "symbols/pdb/pe_section.h"
#include "symbols/portable_pdb/portable_pdb.h"

static struct symfold_error *list_sections(struct bytes file, const struct pe_layout *layout,
					   struct section_list *out)
{
	*out = (struct section_list){.longest_name = SIZE_MAX,
				     .pointer_size = layout->pointer_size,
				     .image_base = layout->image_base};
	for (size_t i = 0; i < layout->sections.size / PE_SECTION_BYTES; i++) {
		struct pe_section section = pe_section_at(layout->sections, i);
		// In the file it is padded with zeros, which are no DWARF.
		struct listed_section listed = {
			.name = bytes_skip(coff_section_name(layout, i), strlen(".")),
			.content = bytes_head(bytes_skip(file, section.file_offset),
					      MIN_OF(section.size, section.file_size)),
		};
		struct interval code = {.start = section.rva,
					.end = (uint64_t)section.rva + section.size};
		TRY(vector_push(&out->sections, listed));
		if (section.executable && section.size)
			TRY(vector_push(&out->code, code));
	}
	return NULL;
}

struct symfold_error *coff_index(struct index_job *job)
{
	struct bytes file = job->files[FILE_BINARY].content;
	struct pe_layout layout;
	TRY(pe_layout(file, &layout));
	SCOPED(error_destroy)
	struct symfold_error *err = pe_index_exports(file, job->builder, &job->info);
	if (coff_richness(&layout) == RICHNESS_EXPORTS)
		return TAKE(err);
	if (!error_is(err, ERROR_NOT_FOUND))
		TRY(index_job_tolerate(job, TAKE(err)));

	SCOPED_VALUE(vector_deinit) symbol_list symbols = {0};
	struct symfold_error *damage = coff_list_symbols(&layout, &symbols);
	// Without the rest, each symbol would take in the code of those that are lost.
	if (damage)
		symbols.count = 0;
	TRY(index_job_tolerate(job, damage));
	TRY(symbol_list_sort(&symbols));
	SCOPED_VALUE(section_list_deinit) struct section_list sections = {0};
	TRY(list_sections(file, &layout, &sections));
	return section_list_index(&sections, &symbols, job);
}

static struct symfold_error *search_embedded_pdb(struct bytes content, bool *found)
{
	struct pe_portable_pdb reference;
	TRY(pe_portable_pdb(content, &reference));
	if (!reference.embedded.size)
		return NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer pdb = {0};
	TRY(portable_pdb_unpack(reference.embedded, &pdb));
	return portable_pdb_find_source_text(buffer_bytes(&pdb), found);
}

struct symfold_error *coff_find_source_text(struct bytes content, bool *found)
{
	struct pe_layout layout;
	SCOPED_VALUE(section_list_deinit) struct section_list sections = {0};
	TRY(pe_layout(content, &layout));
	TRY(list_sections(content, &layout, &sections));
	struct container container = section_list_container(&sections);
	return dwarf_find_source_text(&container, found) ?: search_embedded_pdb(content, found);
}
