#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/buffer.h"

struct atomic_file {
	int fd;
	char *path;
	struct buffer temporary_path;
	bool temporary_exists;
};

bool atomic_file_can_replace(const char *path)
{
	struct bytes name = bytes_of_string(path);
	if (bytes_starts_with(name, "/dev/std") || bytes_starts_with(name, "/dev/fd/") ||
	    bytes_starts_with(name, "/proc/"))
		return false;
	struct stat status;
	return stat(path, &status) || S_ISREG(status.st_mode);
}

struct symfold_error *atomic_file_create(const char *path, struct atomic_file **out)
{
	SCOPED(atomic_file_destroy) struct atomic_file *file = NULL;
	TRY(ALLOCATE(file, 1));
	file->fd = -1;
	file->path = realpath(path, NULL) ?: strdup(path);
	if (!file->path)
		return error_no_memory();

	const char *slash = strrchr(file->path, '/');
	struct buffer *temporary = &file->temporary_path;
	buffer_append(temporary, slash ? bytes_of(file->path, (size_t)(slash - file->path) + 1)
				       : BYTES_LITERAL("./"));
	TRY(buffer_check(temporary));
	// Naming an unnamed file needs /proc.
	if (!access("/proc/self/fd", X_OK))
		file->fd = open(buffer_string(temporary), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);

	uint64_t random;
	if (getrandom(&random, sizeof(random), 0) != sizeof(random))
		return error_errno("cannot create");
	buffer_printf(temporary, ATOMIC_FILE_PREFIX "%016" PRIx64, random);
	TRY(buffer_check(temporary));
	if (file->fd < 0) {
		file->fd =
			open(buffer_string(temporary), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
		if (file->fd < 0)
			return error_errno("cannot create");
		file->temporary_exists = true;
	}
	struct stat earlier;
	if (!stat(file->path, &earlier))
		fchmod(file->fd, earlier.st_mode & 0777);
	*out = TAKE(file);
	return NULL;
}

int atomic_file_fd(const struct atomic_file *file)
{
	return file->fd;
}

struct symfold_error *atomic_file_commit(struct atomic_file *file)
{
	const char *temporary = buffer_string(&file->temporary_path);
	if (!file->temporary_exists) {
		char alias[32];
		snprintf(alias, sizeof(alias), "/proc/self/fd/%d", file->fd);
		if (!linkat(AT_FDCWD, alias, AT_FDCWD, file->path, AT_SYMLINK_FOLLOW))
			return NULL;
		if (errno != EEXIST ||
		    linkat(AT_FDCWD, alias, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW))
			return error_errno("cannot create");
		file->temporary_exists = true;
	}
	if (rename(temporary, file->path))
		return error_errno("cannot create");
	file->temporary_exists = false;
	return NULL;
}

void atomic_file_destroy(struct atomic_file *file)
{
	if (!file)
		return;
	if (file->temporary_exists)
		unlink(buffer_string(&file->temporary_path));
	fd_close(&file->fd);
	buffer_deinit(&file->temporary_path);
	free(file->path);
	free(file);
}
