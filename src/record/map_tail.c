#include "record/map_tail.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/limits.h"
#include "symbols/find/recording_date.h"
#include "symbols/jit/perf_map.h"

static bool has_same_end(const struct map_tail *tail, int fd)
{
	uint8_t end[sizeof(tail->end)];
	size_t size = 0;
	error_destroy(
		file_read_at(fd, tail->bytes_read - tail->end_size, end, tail->end_size, &size));
	return bytes_equal(bytes_of(end, size), bytes_of(tail->end, tail->end_size));
}

struct symfold_error *map_tail_read(struct map_tail *tail, struct jit_methods *out)
{
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%" PRIu32 ".map", tail->pid);
	struct stat status;
	tail->was_begun_anew = false;
	if (stat(path, &status) || date_of(status.st_mtim) < tail->began_unix_ns - TICK_NS)
		return NULL;
	uint64_t file_size = (uint64_t)status.st_size;
	if (file_size == tail->bytes_read || file_size > LIMIT_JIT_MAP_BYTES)
		return NULL;
	SCOPED_VALUE(fd_close) int fd = -1;
	SCOPED(error_destroy) struct symfold_error *err = file_open_regular(path, &fd);
	if (err)
		return NULL;
	tail->was_begun_anew = file_size < tail->bytes_read || !has_same_end(tail, fd);
	if (tail->was_begun_anew)
		tail->bytes_read = tail->end_size = 0;

	size_t size = (size_t)(file_size - tail->bytes_read);
	SCOPED(free) char *text = NULL;
	TRY(ALLOCATE(text, size));
	err = file_read_at(fd, tail->bytes_read, text, size, &size);
	const char *last_newline = err ? NULL : memrchr(text, '\n', size), *lines;
	if (!last_newline)
		return NULL;
	size = (size_t)(last_newline + 1 - text);
	tail->bytes_read += size;
	tail->end_size = MIN_OF(size, sizeof(tail->end));
	memcpy(tail->end, text + size - tail->end_size, tail->end_size);
	TRY(arena_copy(&out->arena, bytes_of(text, size), &lines));
	return perf_map_parse(bytes_of(lines, size), out);
}
