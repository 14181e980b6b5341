// An object file of any format, as the DWARF reader sees it: sections by name.
#ifndef SYMFOLD_SYMBOLS_DWARF_CONTAINER_H
#define SYMFOLD_SYMBOLS_DWARF_CONTAINER_H

#include "base/bytes.h"
#include "base/error.h"

struct container;

struct container_type {
	// For the files of split DWARF, which are of the format of the file that names them.
	struct symfold_error *(*open)(const char *path, struct container *out);
	void (*close)(void *file);
	// Gives the section that has this name in ELF, such as ".debug_info", inflated and
	// relocated; `position` counts among those of one name. It is empty if there is none,
	// and otherwise lives as long as the file.
	struct symfold_error *(*read)(void *file, const char *name, size_t position,
				      struct bytes *out);
	// May be NULL. Allocates the memory that the first such section will be inflated into,
	// ahead of `read`. It is empty if none is needed or can be had.
	struct bytes (*reserve)(void *file, const char *name);
};

// A zeroed one stands for no file.
struct container {
	const struct container_type *type;
	void *file;
	unsigned pointer_size;
	uint64_t image_base; // taken from each of DWARF's addresses, to give those of the index
	bool is_big_endian;
	bool reads_in_parallel; // threads may read different sections at once, and that pays
};

MUST_USE static inline struct symfold_error *container_read(const struct container *container,
							    const char *name, size_t position,
							    struct bytes *out)
{
	return container->type->read(container->file, name, position, out);
}

// Only for one that `open` gave.
static inline void container_close(struct container *container)
{
	if (container->file)
		container->type->close(container->file);
	*container = (struct container){0};
}

#endif
