#include "symbols/elf/elf_file.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/decompress.h"
#include "base/file.h"
#include "symbols/elf/elf_probe.h"
#include "symbols/elf/relocatable.h"

enum { COMPRESSED_ZLIB = 1, COMPRESSED_ZSTD = 2 };

static struct symfold_error *libelf_error(const char *what)
{
	return error_create(ERROR_DAMAGED, "damaged ELF %s: %s", what, elf_errmsg(-1));
}

static struct symfold_error *read_section_headers(struct elf_file *file)
{
	size_t count, names;
	if (elf_getshdrnum(file->elf, &count))
		return libelf_error("section table");
	// libelf takes a table that lies past the end for an empty one.
	if (!count && file->header.e_shnum && file->header.e_shoff)
		return error_create(ERROR_TRUNCATED, "the ELF file ends before its section table");
	if (count && elf_getshdrstrndx(file->elf, &names))
		return libelf_error("section table");
	for (size_t i = 0; i < count; i++) {
		struct elf_section section = {0};
		if (!gelf_getshdr(elf_getscn(file->elf, i), &section.header))
			return libelf_error("section table");
		section.name = elf_strptr(file->elf, names, section.header.sh_name) ?: "";
		TRY(vector_push(&file->sections, section));
	}
	return NULL;
}

// Runs as the program loads, since it sets a global of libelf's that threads then read.
__attribute__((constructor)) static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

struct symfold_error *elf_file_open_bytes(struct bytes image, struct elf_file **out)
{
	if (!elf_has_magic(image))
		return error_create(ERROR_UNSUPPORTED, "not an ELF file");
	SCOPED(elf_file_destroy) struct elf_file *file = NULL;
	TRY(ALLOCATE(file, 1));
	file->image = image;
	file->elf = elf_memory((char *)image.data, image.size);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return libelf_error("header");
	TRY(read_section_headers(file));
	if (file->header.e_type == ET_REL)
		relocatable_lay_out(file);
	*out = TAKE(file);
	return NULL;
}

struct symfold_error *elf_file_open_mapping(struct bytes image, struct elf_file **out)
{
	TRY(elf_file_open_bytes(image, out));
	(*out)->is_mapped = true;
	return NULL;
}

struct symfold_error *elf_file_open(const char *path, struct elf_file **out)
{
	struct bytes image;
	TRY(file_map_path(path, &image));
	struct symfold_error *err = elf_file_open_mapping(image, out);
	if (err)
		file_unmap(&image);
	else
		(*out)->owns_image = true;
	return err;
}

void elf_file_destroy(struct elf_file *file)
{
	if (!file)
		return;
	VECTOR_FOR_EACH(section, &file->sections)
		free(section->copy);
	vector_deinit(&file->sections);
	elf_end(file->elf);
	if (file->owns_image)
		file_unmap(&file->image);
	free(file);
}

static bool has_old_compression(const struct elf_section *section)
{
	return !strncmp(section->name, ".zdebug_", strlen(".zdebug_"));
}

struct elf_section *elf_file_find_at(const struct elf_file *file, const char *name, size_t position)
{
	VECTOR_FOR_EACH(section, &file->sections) {
		bool named = has_old_compression(section) ? !strcmp(section->name + 2, name + 1)
							  : !strcmp(section->name, name);
		if (named && section->header.sh_type != SHT_NOBITS && section->header.sh_size &&
		    !position--)
			return section;
	}
	return NULL;
}

struct elf_section *elf_file_find_type(const struct elf_file *file, uint32_t type)
{
	VECTOR_FOR_EACH(section, &file->sections) {
		if (section->header.sh_type == type)
			return section;
	}
	return NULL;
}

Elf_Data *elf_file_table(const struct elf_file *file, size_t section_index)
{
	if (!section_index || section_index >= file->sections.count)
		return NULL;
	Elf_Data *data = elf_getdata(elf_getscn(file->elf, section_index), NULL);
	return data && data->d_buf ? data : NULL;
}

Elf_Data *elf_file_table_of_type(const struct elf_file *file, uint32_t type)
{
	const struct elf_section *section = elf_file_find_type(file, type);
	return section ? elf_file_table(file, elf_file_index_of(file, section)) : NULL;
}

const struct elf_section *elf_file_section_of(const struct elf_file *file, const GElf_Sym *symbol,
					      Elf32_Word extended)
{
	size_t index = symbol->st_shndx == SHN_XINDEX	   ? extended
		       : symbol->st_shndx >= SHN_LORESERVE ? SIZE_MAX
							   : symbol->st_shndx;
	return index < file->sections.count ? &file->sections.items[index] : NULL;
}

bool elf_section_is_plt(const struct elf_section *section)
{
	struct bytes name = bytes_of_string(section->name);
	return elf_section_is_code(section) &&
	       (bytes_starts_with(name, ".plt") || bytes_is(name, ".iplt"));
}

bool elf_file_segment_at(const struct elf_file *file, int index, GElf_Phdr *out)
{
	return index < file->header.e_phnum && gelf_getphdr(file->elf, index, out);
}

bool elf_file_find_segment(const struct elf_file *file, uint32_t type, GElf_Phdr *out)
{
	for (int i = 0; elf_file_segment_at(file, i, out); i++) {
		if (out->p_type == type)
			return true;
	}
	return false;
}

struct bytes elf_file_loaded_bytes(const struct elf_file *file, uint64_t address)
{
	GElf_Phdr segment;
	for (int i = 0; elf_file_segment_at(file, i, &segment); i++) {
		struct bytes content;
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz &&
		    bytes_slice(file->image, segment.p_offset, segment.p_filesz, &content))
			return bytes_skip(content, address - segment.p_vaddr);
	}
	return bytes_head(file->image, 0);
}

// Gives madvise() the whole pages inside `range`. It is only a hint, so failure is ignored.
static void advise(struct bytes range, int advice)
{
	size_t page_size = sysconf(_SC_PAGESIZE);
	range = bytes_skip(range, -(uintptr_t)range.data % page_size);
	if (range.size >= page_size)
		madvise((void *)range.data, range.size - range.size % page_size, advice);
}

static struct symfold_error *inflate_into(uint32_t method, struct bytes packed, uint8_t *out,
					  size_t size)
{
	bool whole;
	if (method == COMPRESSED_ZSTD) {
		whole = ZSTD_decompress(out, size, packed.data, packed.size) == size;
	} else {
		struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
		if (!inflater)
			return error_no_memory();
		whole = !libdeflate_zlib_decompress(inflater, packed.data, packed.size, out, size,
						    NULL);
		libdeflate_free_decompressor(inflater);
	}
	return whole ? NULL : error_create(ERROR_DAMAGED, "its compressed data is damaged");
}

struct compression {
	uint32_t method;
	struct bytes packed;
	uint64_t size;
};

static bool is_compressed(const struct elf_section *section)
{
	return section->header.sh_flags & SHF_COMPRESSED || has_old_compression(section);
}

// Reads the compression header, and gives the section a copy of the size that it states.
static struct symfold_error *prepare_to_inflate(const struct elf_file *file,
						struct elf_section *section, struct bytes content,
						struct compression *out)
{
	struct cursor cursor = cursor_over(content);
	uint32_t method = COMPRESSED_ZLIB;
	uint64_t size;
	if (has_old_compression(section)) {
		cursor_skip(&cursor, strlen("ZLIB"));
		size = __builtin_bswap64(cursor_le64(&cursor));
	} else {
		unsigned word = elf_file_pointer_size(file);
		method = cursor_pointer(&cursor, word);
		size = cursor_pointer(&cursor, word);
		cursor_skip(&cursor, word);
	}
	if (cursor_failed(&cursor))
		return cursor_error(&cursor, "its compression header");
	if (method != COMPRESSED_ZLIB && method != COMPRESSED_ZSTD)
		return error_create(ERROR_UNSUPPORTED, "unknown compression %u", method);
	TRY(decompress_check_expansion(content.size, size));
	*out = (struct compression){.method = method, .packed = cursor_rest(&cursor), .size = size};
	if (section->copy && section->copy_size == size)
		return NULL;

	free(section->copy);
	section->copy_size = size;
	section->copy = size < SIZE_MAX ? malloc(size + 1) : NULL;
	if (!section->copy)
		return error_create(ERROR_LIMIT, "it is too large for the memory at hand");
	// Huge pages spare most of the page faults, which cost as much as inflating.
	advise(bytes_of(section->copy, size), MADV_HUGEPAGE);
	return NULL;
}

struct bytes elf_file_reserve(const struct elf_file *file, struct elf_section *section)
{
	struct bytes content;
	if (!section || section->content.data || !is_compressed(section) ||
	    !bytes_slice(file->image, section->header.sh_offset, section->header.sh_size, &content))
		return (struct bytes){0};
	// Reading the section will meet the same error, and report it.
	struct compression compression = {0};
	SCOPED(error_destroy)
	struct symfold_error *err = prepare_to_inflate(file, section, content, &compression);
	return err ? (struct bytes){0} : bytes_of(section->copy, compression.size);
}

static struct symfold_error *inflate_section(const struct elf_file *file,
					     struct elf_section *section, struct bytes *content)
{
	struct compression compression = {0};
	TRY(prepare_to_inflate(file, section, *content, &compression));
	TRY(inflate_into(compression.method, compression.packed, section->copy, compression.size));
	if (file->is_mapped)
		advise(*content, MADV_DONTNEED);
	*content = bytes_of(section->copy, compression.size);
	return NULL;
}

static struct symfold_error *load_section(const struct elf_file *file, struct elf_section *section)
{
	struct bytes content;
	if (!bytes_slice(file->image, section->header.sh_offset, section->header.sh_size, &content))
		return error_create(ERROR_TRUNCATED, "it lies past the end of the file");
	if (is_compressed(section))
		TRY(inflate_section(file, section, &content));
	if (file->header.e_type == ET_REL && strstr(section->name, "debug_") &&
	    !bytes_ends_with(bytes_of_string(section->name), ".dwo")) {
		if (!section->copy) {
			TRY(ALLOCATE(section->copy, content.size));
			content.data = memcpy(section->copy, content.data, content.size);
		}
		TRY(relocatable_apply(file, elf_file_index_of(file, section), section->copy,
				      content.size));
	}
	section->content = content;
	return NULL;
}

struct symfold_error *elf_file_read(struct elf_file *file, struct elf_section *section,
				    struct bytes *out)
{
	*out = BYTES_LITERAL("");
	if (!section || section->header.sh_type == SHT_NOBITS)
		return NULL;
	struct symfold_error *err = section->content.data ? NULL : load_section(file, section);
	if (err)
		return error_wrap(err, "section %s", section->name);
	*out = section->content;
	return NULL;
}

struct symfold_error *elf_file_read_named(struct elf_file *file, const char *name,
					  struct bytes *out)
{
	return elf_file_read(file, elf_file_find(file, name), out);
}
