#include "query/templates.h"

#include <ctype.h>

#include "query/short_name.h"
#include "query/view_storage.h"

struct merger {
	struct view *view;
	uint32_t *merged; // by name; 0 until it is known
	struct buffer angled, text;
};

static void merger_deinit(struct merger *merger)
{
	free(merger->merged);
	buffer_deinit(&merger->angled);
	buffer_deinit(&merger->text);
}

// As in .NET's List`1[System.Int32] and Go's Sort[go.shape.int], but not in an array's `int32[]`,
// `operator[]`, an annotation's `_[k]` or `[abi:cxx11]`.
static bool opens_type_arguments(struct bytes name, size_t index)
{
	struct bytes inside = bytes_skip(name, index + 1);
	return name.data[index] == '[' && index && isalnum(name.data[index - 1]) && inside.size &&
	       (isalpha(inside.data[0]) || inside.data[0] == '[') &&
	       !bytes_starts_with(inside, "abi:");
}

// The index after the `]` that closes the `[` at `index`, or 0.
static size_t find_closing(struct bytes name, size_t index)
{
	for (size_t depth = 0; index < name.size; index++) {
		depth += name.data[index] == '[';
		if (name.data[index] == ']' && !--depth)
			return index + 1;
	}
	return 0;
}

static void append_without_square_arguments(struct buffer *out, struct bytes name)
{
	size_t kept = 0;
	for (size_t i = 0; i < name.size; i++) {
		if (!opens_type_arguments(name, i))
			continue;
		size_t end = find_closing(name, i);
		if (!end)
			break;
		buffer_append(out, bytes_of(name.data + kept, i - kept));
		buffer_append_string(out, "[" ELLIPSIS "]");
		kept = end;
		i = end - 1;
	}
	buffer_append(out, bytes_skip(name, kept));
}

static struct symfold_error *merge_name(struct merger *merger, uint32_t *name)
{
	uint32_t *merged = &merger->merged[*name];
	if (*name && !*merged) {
		buffer_clear(&merger->angled);
		buffer_clear(&merger->text);
		short_name_append_shortest(&merger->angled, merger->view->names[*name]);
		append_without_square_arguments(&merger->text, buffer_bytes(&merger->angled));
		TRY(buffer_check(&merger->angled) ?: buffer_check(&merger->text));
		TRY(view_add_name(merger->view, buffer_bytes(&merger->text), merged));
	}
	*name = *merged;
	return NULL;
}

struct symfold_error *templates_merge(struct view *view, struct monitor *monitor)
{
	SCOPED_VALUE(merger_deinit) struct merger merger = {.view = view};
	TRY(ALLOCATE(merger.merged, view->name_count));
	VECTOR_FOR_EACH(frame, &view->storage->spelling.frames) {
		TRY(monitor_check(monitor));
		if (frame->flags & FRAME_ROOT)
			continue;
		TRY(merge_name(&merger, &frame->name));
		TRY(merge_name(&merger, &frame->qualified_name));
	}
	return NULL;
}
