// An open ELF file, through libelf, with its sections inflated on first use.
// Errors give the cause; the caller adds the file's name.
#ifndef SYMFOLD_SYMBOLS_ELF_FILE_H
#define SYMFOLD_SYMBOLS_ELF_FILE_H

#include <gelf.h>

#include "base/cursor.h"
#include "base/vector.h"

struct elf_section {
	const char *name;
	// In a relocatable file, sh_addr is where the kernel would put the section.
	GElf_Shdr header;
	struct bytes content; // private: see elf_file_read()
	uint8_t *copy;	      // private
	size_t copy_size;     // private
};

struct elf_file {
	Elf *elf;
	struct bytes image;
	GElf_Ehdr header;
	VECTOR(struct elf_section) sections; // by ELF's index
	bool is_mapped, owns_image;
};

MUST_USE struct symfold_error *elf_file_open(const char *path, struct elf_file **out);
// Borrows what file_map() gave, and lets the kernel drop the pages that it has inflated.
MUST_USE struct symfold_error *elf_file_open_mapping(struct bytes image, struct elf_file **out);
// Borrows `image`.
MUST_USE struct symfold_error *elf_file_open_bytes(struct bytes image, struct elf_file **out);
void elf_file_destroy(struct elf_file *file);
DEFINE_SCOPED(elf_file_destroy, struct elf_file)

// One of those of that name that have content, or NULL. `.debug_x` also finds `.zdebug_x`.
struct elf_section *elf_file_find_at(const struct elf_file *file, const char *name,
				     size_t position);
struct elf_section *elf_file_find_type(const struct elf_file *file, uint32_t type);
// Inflated and, for the debug sections of a relocatable file, relocated. A NULL
// section is empty. Valid as long as the file. Unless the file is relocatable,
// threads may read different sections at once.
MUST_USE struct symfold_error *elf_file_read(struct elf_file *file, struct elf_section *section,
					     struct bytes *out);
MUST_USE struct symfold_error *elf_file_read_named(struct elf_file *file, const char *name,
						   struct bytes *out);
// Allocates ahead the memory that elf_file_read() will inflate the section into. It is empty if
// none is needed or can be had.
struct bytes elf_file_reserve(const struct elf_file *file, struct elf_section *section);
// For libelf's gelf_get functions. NULL if the section is absent or damaged.
Elf_Data *elf_file_table(const struct elf_file *file, size_t section_index);
// The same for the first section of that type.
Elf_Data *elf_file_table_of_type(const struct elf_file *file, uint32_t type);
// The section that a symbol is defined in, or NULL. `extended` is as gelf_getsymshndx() gives it.
const struct elf_section *elf_file_section_of(const struct elf_file *file, const GElf_Sym *symbol,
					      Elf32_Word extended);
// Whether it is a procedure linkage table.
bool elf_section_is_plt(const struct elf_section *section);

// False past the last one.
bool elf_file_segment_at(const struct elf_file *file, int index, GElf_Phdr *out);
// The first of that type.
bool elf_file_find_segment(const struct elf_file *file, uint32_t type, GElf_Phdr *out);
// What is loaded from `address` to the end of its segment; empty if the file has nothing there.
struct bytes elf_file_loaded_bytes(const struct elf_file *file, uint64_t address);

static inline struct elf_section *elf_file_find(const struct elf_file *file, const char *name)
{
	return elf_file_find_at(file, name, 0);
}

static inline size_t elf_file_index_of(const struct elf_file *file,
				       const struct elf_section *section)
{
	return section - file->sections.items;
}

static inline unsigned elf_file_pointer_size(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

static inline bool elf_file_is_little_endian(const struct elf_file *file)
{
	return file->header.e_ident[EI_DATA] == ELFDATA2LSB;
}

static inline uint32_t elf_word(struct cursor *cursor, bool is_little_endian)
{
	uint32_t word = cursor_le32(cursor);
	return is_little_endian ? word : __builtin_bswap32(word);
}

static inline uint32_t elf_file_word(const struct elf_file *file, struct cursor *cursor)
{
	return elf_word(cursor, elf_file_is_little_endian(file));
}

static inline bool elf_section_is_code(const struct elf_section *section)
{
	return (section->header.sh_flags & SHF_ALLOC) && (section->header.sh_flags & SHF_EXECINSTR);
}

#endif
