// All that symfold wrote in a cache, in byte order of the paths. Other files, and
// whatever lies behind a symbolic link, are not in it.
#ifndef SYMFOLD_CACHE_INVENTORY_H
#define SYMFOLD_CACHE_INVENTORY_H

#include "base/arena.h"
#include "cache/cache.h"

struct stored_file {
	const char *path;
	const char *relative_path; // the end of `path`
	struct cache_entry entry;
	uint64_t bytes; // on disk, which damage can make differ from the entry's size
	int64_t written_unix_seconds, used_unix_seconds;
};

// One module or trace.
struct stored_folder {
	const char *path;
	size_t first_file, file_count;
	int64_t used_unix_seconds;
};

struct inventory {
	VECTOR(struct stored_file) files;
	VECTOR(struct stored_folder) folders;
	// Temporary files that a killed writer left long ago.
	VECTOR(const char *) leftovers;
	struct arena arena;
};

// `out` starts zeroed.
MUST_USE struct symfold_error *inventory_take(const struct cache *cache, struct inventory *out);
void inventory_deinit(struct inventory *inventory);
// Maps a file and verifies its checksum. ERROR_NOT_FOUND if it has been removed since.
// The caller releases `fd` and `content`, even on failure.
MUST_USE struct symfold_error *stored_file_open(const struct stored_file *file, int *fd,
						struct bytes *content);

#endif
