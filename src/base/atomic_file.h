// A file that appears under its name whole or not at all. Until then it has no
// name where the file system allows that, so even a kill leaves nothing behind.
// Errors give the cause; the caller adds the path.
#ifndef SYMFOLD_BASE_ATOMIC_FILE_H
#define SYMFOLD_BASE_ATOMIC_FILE_H

#include "base/error.h"

// What a file is called between getting a name and getting its own.
#define ATOMIC_FILE_PREFIX ".symfold-tmp-"

struct atomic_file;

// False for devices, FIFOs, directories and aliases of open descriptors.
bool atomic_file_can_replace(const char *path);
// A symbolic link at `path` is followed, and an earlier file's mode is kept.
MUST_USE struct symfold_error *atomic_file_create(const char *path, struct atomic_file **out);
// Open for reading and writing.
int atomic_file_fd(const struct atomic_file *file);
MUST_USE struct symfold_error *atomic_file_commit(struct atomic_file *file);
void atomic_file_destroy(struct atomic_file *file);
DEFINE_SCOPED(atomic_file_destroy, struct atomic_file)

#endif
