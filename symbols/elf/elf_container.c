#include "symbols/elf/elf_container.h"

// Below this, starting threads costs more than they save.
enum { PARALLEL_FROM_BYTES = 1 << 20 };

static struct symfold_error *open_file(const char *path, struct container *out)
{
	struct elf_file *file;
	TRY(elf_file_open(path, &file));
	*out = elf_container_of(file);
	return NULL;
}

static void close_file(void *file)
{
	elf_file_destroy(file);
}

static struct symfold_error *read_section(void *file, const char *name, size_t position,
					  struct bytes *out)
{
	return elf_file_read(file, elf_file_find_at(file, name, position), out);
}

static struct bytes reserve_section(void *file, const char *name)
{
	return elf_file_reserve(file, elf_file_find(file, name));
}

struct container elf_container_of(struct elf_file *file)
{
	static const struct container_type type = {.open = open_file,
						   .close = close_file,
						   .read = read_section,
						   .reserve = reserve_section};
	if (!file)
		return (struct container){0};
	return (struct container){
		.type = &type,
		.file = file,
		.pointer_size = elf_file_pointer_size(file),
		.is_big_endian = !elf_file_is_little_endian(file),
		.reads_in_parallel =
			file->header.e_type != ET_REL && file->image.size >= PARALLEL_FROM_BYTES,
	};
}

struct symfold_error *elf_list_code(const struct elf_file *file, intervals *out)
{
	VECTOR_FOR_EACH(section, &file->sections) {
		uint64_t start = section->header.sh_addr;
		uint64_t end = saturating_add(start, section->header.sh_size);
		if (elf_section_is_code(section) && start < end)
			TRY(vector_push(out, (struct interval){start, end}));
	}
	return intervals_make_disjoint(out);
}
