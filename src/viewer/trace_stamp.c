#include "viewer/trace_stamp.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/hash.h"

// The change time exposes `cp -p`, which keeps the inode and may keep the size and the date.
static uint64_t stamp_of_file(int directory_fd, const char *path)
{
	struct stat status;
	if (fstatat(directory_fd, path, &status, 0))
		return 0;
	const uint64_t facts[] = {status.st_dev,	  status.st_ino,
				  status.st_size,	  status.st_mtim.tv_sec,
				  status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
				  status.st_ctim.tv_nsec};
	return hash_bytes(bytes_of(facts, sizeof(facts)), 0);
}

uint64_t trace_stamp(const char *path)
{
	DIR *directory = opendir(path);
	if (!directory)
		return stamp_of_file(AT_FDCWD, path);
	// A sum does not depend on the order of the entries.
	uint64_t sum = 0;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		if (bytes_starts_with(bytes_of_string(entry->d_name), "data"))
			sum += stamp_of_file(dirfd(directory), entry->d_name);
	}
	closedir(directory);
	return sum;
}
