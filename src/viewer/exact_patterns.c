#include "viewer/exact_patterns.h"

#include "model/qualified_name.h"
#include "query/totals.h"

struct finder {
	struct bytes name;
	const struct view *views[2]; // the second is a diff's base, or NULL
	struct string_pool functions;
	// The modules as tables name them, and as patterns see them.
	struct string_pool module_labels, modules;
};

static void finder_deinit(struct finder *finder)
{
	string_pool_deinit(&finder->functions);
	string_pool_deinit(&finder->module_labels);
	string_pool_deinit(&finder->modules);
}

void exact_patterns_deinit(struct exact_patterns *patterns)
{
	buffer_deinit(&patterns->function);
	buffer_deinit(&patterns->module);
}

static struct bytes qualified_name_of(const struct view *view, const struct frame *frame)
{
	return view->names[frame->qualified_name ?: frame->name];
}

// What stands before the `!`, or nothing.
static struct bytes module_part_of(const struct view *view, const struct frame *frame)
{
	if (frame->flags & (FRAME_ROOT | FRAME_MARKER))
		return (struct bytes){0};
	return qualified_name_module(qualified_name_of(view, frame));
}

bool exact_patterns_know_module(const struct view *view, const struct frame *frame)
{
	return frame->module != NO_ID || module_part_of(view, frame).size;
}

// A diff shows names as they were lined up, but patterns apply before that.
static struct symfold_error *gather(struct finder *finder, const struct exploration *exploration,
				    const struct view *view)
{
	SCOPED(free) bool *is_shown = NULL;
	if (exploration->view->is_diff)
		TRY(exploration_find_frames(exploration,
					    view == exploration->base.view ? BASE_RUN : TRACE_RUN,
					    finder->name, &is_shown));
	for (uint32_t id = 0; id < view->frame_count; id++) {
		const struct frame *frame = &view->frames[id];
		if (id == view->no_frame ||
		    !(is_shown ? is_shown[id]
			       : bytes_equal(view->names[frame->name], finder->name)))
			continue;
		uint32_t ignored;
		TRY(string_pool_intern(&finder->functions, qualified_name_of(view, frame),
				       &ignored));
		if (exact_patterns_know_module(view, frame))
			TRY(string_pool_intern(&finder->module_labels,
					       totals_module_label(view, frame), &ignored));
	}
	return NULL;
}

// Whether another function differs from a wanted one only in case, as is common in Go.
static bool has_twin(const struct finder *finder, const struct view *view)
{
	VECTOR_FOR_EACH(wanted, &finder->functions.strings) {
		for (size_t id = 0; view && id < view->frame_count; id++) {
			struct bytes other = qualified_name_of(view, &view->frames[id]);
			if (bytes_equal_ignoring_case(other, *wanted) &&
			    string_pool_find(&finder->functions, other) == NO_ID)
				return true;
		}
	}
	return false;
}

static void append_escaped(struct buffer *out, struct bytes text)
{
	for (size_t i = 0; i < text.size; i++) {
		char character = (char)text.data[i];
		// Lists are split at every `;`, and groups at `->` and `=>`, escaped or not.
		if (character == ';' || (character == '>' && i && strchr("-=", text.data[i - 1])))
			buffer_printf(out, "\\x%02x", character);
		else
			buffer_printf(out, "%s%c", strchr("\\^$.|?*+()[]{}", character) ? "\\" : "",
				      character);
	}
}

static void append_any_of(struct buffer *out, const struct string_pool *texts, const char *start,
			  const char *end)
{
	size_t count = texts->strings.count;
	for (size_t i = 0; i < count; i++) {
		buffer_printf(out, "%s%s", i ? "|" : start, !i && count > 1 ? "(" : "");
		append_escaped(out, texts->strings.items[i]);
	}
	if (count)
		buffer_printf(out, "%s%s", count > 1 ? ")" : "", end);
}

static void append_module_pattern(struct buffer *out, const struct string_pool *modules)
{
	const char *only = modules->strings.count == 1 ? string_pool_text(modules, 1) : NULL;
	if (only && !strpbrk(only, "*%^|{};>"))
		buffer_printf(out, "^%s!", only);
	else
		append_any_of(out, modules, "@^", "!");
}

// A view keeps the frames that its groups stand for, and adds the groups' own after `no_frame`.
static struct symfold_error *gather_modules(struct finder *finder, const struct view *view,
					    bool *is_grouped)
{
	for (uint32_t id = 0; view && id < view->frame_count; id++) {
		const struct frame *frame = &view->frames[id];
		if (string_pool_find(&finder->module_labels, totals_module_label(view, frame)) ==
		    NO_ID)
			continue;
		*is_grouped |= id > view->no_frame && frame->module != NO_ID;
		struct bytes module = module_part_of(view, frame);
		uint32_t ignored;
		if (module.size)
			TRY(string_pool_intern(&finder->modules, module, &ignored));
	}
	return NULL;
}

static struct symfold_error *find_module_pattern(struct finder *finder, struct exact_patterns *out)
{
	for (size_t i = 0; i < ARRAY_LENGTH(finder->views); i++)
		TRY(gather_modules(finder, finder->views[i], &out->module_is_grouped));
	append_module_pattern(&out->module, &finder->modules);
	return buffer_check(&out->module);
}

struct symfold_error *exact_patterns_of_module(const struct exploration *exploration,
					       struct bytes label, struct exact_patterns *out)
{
	SCOPED_VALUE(finder_deinit)
	struct finder finder = {.views = {exploration->trace.view, exploration->base.view}};
	uint32_t ignored;
	TRY(string_pool_intern(&finder.module_labels, label, &ignored));
	return find_module_pattern(&finder, out);
}

struct symfold_error *exact_patterns_find(const struct exploration *exploration, struct bytes name,
					  struct exact_patterns *out)
{
	SCOPED_VALUE(finder_deinit)
	struct finder finder = {name, {exploration->trace.view, exploration->base.view}};
	for (size_t i = 0; i < ARRAY_LENGTH(finder.views) && finder.views[i]; i++)
		TRY(gather(&finder, exploration, finder.views[i]));
	bool minds_case = has_twin(&finder, finder.views[0]) || has_twin(&finder, finder.views[1]);
	append_any_of(&out->function, &finder.functions, minds_case ? "@(?-i)^" : "@^", "$");
	return buffer_check(&out->function) ?: find_module_pattern(&finder, out);
}
