#include "annotate/lines.h"

// Lines that lie further apart are likely those of two functions with one name.
enum { LONGEST_FILLED_GAP = 200 };

static uint64_t key_of(struct source_position position)
{
	return map_key(position.file, position.line);
}

static struct symfold_error *add_line(struct annotated_function *function, uint32_t file,
				      uint64_t line)
{
	struct annotated_line added = {.position = {file, (uint32_t)line}};
	if (function->lines.count &&
	    key_of(vector_last(&function->lines)->position) >= key_of(added.position))
		return NULL;
	return vector_push(&function->lines, added);
}

static struct symfold_error *add_lines(const struct annotation *annotation,
				       struct annotated_function *function, const u64_vector *keys)
{
	uint64_t context = annotation->options.context;
	for (size_t i = 0; i < keys->count; i++) {
		uint64_t key = keys->items[i], line = (uint32_t)key;
		uint32_t file = (uint32_t)(key >> 32);
		size_t length =
			file == NO_ID
				? 0
				: annotation->sources.list.items[file].text->line_starts.count;
		uint64_t first = line, last = line;
		if (line && line <= length) {
			uint64_t gap = i + 1 < keys->count ? keys->items[i + 1] - key : UINT64_MAX;
			first = line - MIN_OF(context, line - 1);
			last = MIN_OF(length, line + (gap <= LONGEST_FILLED_GAP ? gap : context));
		}
		for (uint64_t each = first; each <= last; each++)
			TRY(add_line(function, file, each));
	}
	return NULL;
}

static struct symfold_error *build_function(const struct annotation *annotation,
					    struct annotated_function *function, site_list sites)
{
	SCOPED_VALUE(vector_deinit) u64_vector keys = {0};
	VECTOR_FOR_EACH(site, &sites)
		TRY(vector_push(&keys, key_of(site->position)));
	VECTOR_FOR_EACH(instruction, &function->instructions) {
		uint64_t key = key_of(instruction->position);
		if (instruction->position.line && (!keys.count || key != *vector_last(&keys)))
			TRY(vector_push(&keys, key));
	}
	vector_sort(&keys, compare_u64);
	TRY(add_lines(annotation, function, &keys));
	VECTOR_FOR_EACH(site, &sites)
		site->line = (uint32_t)VECTOR_PARTITION(
			line, &function->lines, key_of(line->position) < key_of(site->position));
	return NULL;
}

struct symfold_error *lines_build(struct annotation *annotation, site_list *sites)
{
	for (size_t first = 0, end = 0; first < sites->count; first = end) {
		uint32_t function = sites->items[first].function;
		while (end < sites->count && sites->items[end].function == function)
			end++;
		TRY(build_function(annotation, &annotation->functions.items[function],
				   (site_list){sites->items + first, end - first}));
	}
	return NULL;
}

// What has no file or no line comes last.
static int compare_lines(const void *left, const void *right, void *context)
{
	const struct map *weights = context;
	struct source_position a = ((const struct annotated_line *)left)->position;
	struct source_position b = ((const struct annotated_line *)right)->position;
	if (a.file == b.file)
		return COMPARE(a.line - 1, b.line - 1);
	return COMPARE(a.file == NO_ID, b.file == NO_ID)
		       ?: COMPARE(*map_find(weights, b.file), *map_find(weights, a.file))
		       ?: COMPARE(a.file, b.file);
}

struct symfold_error *lines_put_heaviest_file_first(struct annotated_function *function)
{
	SCOPED_VALUE(map_deinit) struct map weights = {0};
	VECTOR_FOR_EACH(line, &function->lines) {
		uint64_t *weight;
		TRY(map_slot(&weights, line->position.file, &weight));
		*weight = saturating_add(*weight, line->cost.inclusive);
	}
	if (function->lines.count)
		qsort_r(function->lines.items, function->lines.count,
			sizeof(*function->lines.items), compare_lines, &weights);
	return NULL;
}
