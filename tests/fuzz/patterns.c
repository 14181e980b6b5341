// The input's first four lines are the group, fold, include and exclude lists. The rest are names.
#include "base/text.h"
#include "fuzz.h"
#include "query/name_label.h"
#include "query/rules.h"
#include "query/short_name.h"
#include "query/stable_name.h"
#include "query/standard_library.h"

static void require_clean(struct bytes text)
{
	if (text_clean_length(text) != text.size)
		abort();
}

static struct symfold_error *try_name(struct rules *rules, struct bytes raw)
{
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer rewritten = {0};
	text_append_clean(&name, raw);
	stable_name_append(&rewritten, stable_name_without_ids(buffer_bytes(&name)));
	short_name_append(&rewritten, buffer_bytes(&name));
	require_clean(buffer_bytes(&rewritten));
	require_clean(short_name_last_part(buffer_bytes(&name)));
	size_t width = 1 + raw.size % 40;
	buffer_clear(&rewritten);
	name_label_append_fitted(&rewritten, buffer_bytes(&name), width);
	require_clean(buffer_bytes(&rewritten));
	if (display_width(buffer_bytes(&rewritten)) > width)
		abort();

	struct verdict verdict;
	bool is_own = !standard_library_has(buffer_bytes(&name));
	TRY(rules_judge(rules, buffer_bytes(&name), is_own, &verdict));
	require_clean(verdict.label);
	if (verdict.grouping != UNGROUPED && !verdict.group.size)
		abort();
	return NULL;
}

static struct symfold_error *try_input(struct bytes rest)
{
	SCOPED_VALUE(arena_deinit) struct arena arena = {0};
	SCOPED_VALUE(view_options_deinit) struct view_options options = {0};
	pattern_lists *lists[] = {&options.group, &options.fold, &options.include,
				  &options.exclude};
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
		const char *text;
		TRY(arena_copy(&arena, text_split(&rest, '\n'), &text));
		TRY(vector_push(lists[i], text));
	}
	SCOPED_VALUE(rules_deinit) struct rules rules = {0};
	TRY(rules_compile(&options, &rules));
	while (rest.size)
		TRY(try_name(&rules, text_split(&rest, '\n')));
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(error_destroy) struct symfold_error *err = try_input(bytes_of(data, size));
	if (err && !error_is(err, ERROR_USAGE) && !error_is(err, ERROR_NO_MEMORY))
		abort();
	return 0;
}
