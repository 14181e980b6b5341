#include "symbols/jit/perf_map.h"

#include "base/limits.h"
#include "base/text.h"

static bool take_number(struct bytes *line, uint64_t *out)
{
	size_t size = 0;
	while (size < line->size && line->data[size] != ' ' && line->data[size] != '\t')
		size++;
	struct bytes word = bytes_head(*line, size);
	*line = text_trim(bytes_skip(*line, size));
	return text_parse_hex(word, out);
}

static bool parse_line(struct bytes line, struct jit_method *out)
{
	uint64_t start, size;
	if (!take_number(&line, &start) || !take_number(&line, &size) || size > UINT64_MAX - start)
		return false;
	*out = (struct jit_method){start, start + size, line};
	return line.size && line.size <= LIMIT_NAME_BYTES;
}

// Takes the next method from `rest`, adding the bad lines before it to `*skipped`.
// False at the end.
static bool next_method(struct bytes *rest, uint64_t *skipped, struct jit_method *out)
{
	while (rest->size) {
		struct bytes line = text_trim(text_split(rest, '\n'));
		if (!parse_line(line, out))
			*skipped += line.size > 0;
		else if (out->start < out->end)
			return true;
	}
	return false;
}

struct symfold_error *perf_map_parse(struct bytes content, struct jit_methods *out)
{
	for (struct jit_method method; next_method(&content, &out->skipped, &method);) {
		if (out->list.count < LIMIT_JIT_METHODS)
			TRY(vector_push(&out->list, method));
		else
			out->skipped++;
	}
	return NULL;
}
