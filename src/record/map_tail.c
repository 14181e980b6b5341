#include "record/map_tail.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/limits.h"
#include "symbols/jit/perf_map.h"

struct symfold_error *map_tail_read(struct map_tail *tail, struct jit_methods *out)
{
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%" PRIu32 ".map", tail->pid);
	struct stat status;
	tail->was_begun_anew = false;
	if (stat(path, &status) || (uint64_t)status.st_size > LIMIT_JIT_MAP_BYTES)
		return NULL;
	tail->was_begun_anew = (uint64_t)status.st_size < tail->bytes_read;
	if (tail->was_begun_anew)
		tail->bytes_read = 0;
	size_t size = (size_t)((uint64_t)status.st_size - tail->bytes_read);
	if (!size)
		return NULL;

	SCOPED(free) char *text = NULL;
	TRY(ALLOCATE(text, size));
	SCOPED_VALUE(fd_close) int fd = -1;
	SCOPED(error_destroy)
	struct symfold_error *err =
		file_open_regular(path, &fd)
			?: file_read_at(fd, tail->bytes_read, text, size, &size);
	const char *last_newline = err ? NULL : memrchr(text, '\n', size), *lines;
	if (!last_newline)
		return NULL;
	size = (size_t)(last_newline + 1 - text);
	tail->bytes_read += size;
	TRY(arena_copy(&out->arena, bytes_of(text, size), &lines));
	return perf_map_parse(bytes_of(lines, size), out);
}
