#include "symbols/find/perf_maps.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/limits.h"
#include "symbols/find/file_facts.h"

void perf_maps_deinit(struct perf_maps *maps)
{
	VECTOR_FOR_EACH(content, &maps->contents)
		jit_content_release(*content);
	vector_deinit(&maps->contents);
	map_deinit(&maps->of_file);
	map_deinit(&maps->of_path);
	*maps = (struct perf_maps){0};
}

void perf_maps_forget_paths(struct perf_maps *maps)
{
	map_deinit(&maps->of_path);
	maps->of_path = (struct map){0};
	// Otherwise memory would grow with the number of traces that have maps of their own.
	if (maps->total_bytes > LIMIT_JIT_KEPT_MAP_BYTES)
		perf_maps_deinit(maps);
}

static struct symfold_error *read_file(struct perf_maps *maps, const char *path, uint32_t *out)
{
	SCOPED_VALUE(fd_close) int fd = -1;
	TRY(file_open_regular(path, &fd));
	struct stat status;
	if (fstat(fd, &status))
		return error_errno("cannot be read");
	uint64_t key = file_stamp(&status);
	*out = map_find_id(&maps->of_file, key);
	if (*out != NO_ID)
		return NULL;
	*out = (uint32_t)maps->contents.count;
	TRY(vector_reserve(&maps->contents, 1));
	TRY(jit_content_read_map(fd, &maps->contents.items[*out]));
	maps->contents.count++;
	maps->total_bytes += maps->contents.items[*out]->bytes.size;
	return map_set(&maps->of_file, key, *out);
}

struct symfold_error *perf_maps_read(struct perf_maps *maps, const char *path,
				     struct jit_content **out)
{
	uint64_t key = hash_bytes(bytes_of_string(path), 0);
	uint32_t index = map_find_id(&maps->of_path, key);
	if (index == NO_ID) {
		TRY(read_file(maps, path, &index));
		TRY(map_set(&maps->of_path, key, index));
	}
	*out = maps->contents.items[index];
	(*out)->reference_count++;
	return NULL;
}
