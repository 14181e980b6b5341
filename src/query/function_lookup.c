#include "query/function_lookup.h"

#include "base/text.h"
#include "query/inlining.h"
#include "query/name_label.h"
#include "query/name_weights.h"
#include "query/short_name.h"

enum { MOST_CANDIDATES = 10, MOST_NEAREST = 5 };

// How well a given name fits a function; later is closer.
enum fit {
	FIT_NONE,
	FIT_LABEL,     // as on a frame of a flame graph
	FIT_BARE_PART, // a last part, once template and function arguments are left out
	FIT_PART,
	FIT_UNNAMED_IN_MODULE,
	FIT_SHORTENED,
	FIT_WHOLE,
};

struct lookup {
	const struct view *view;
	struct bytes given, given_last_part;
	size_t given_width;
	uint8_t *fits; // by frame
	enum fit best;
	struct buffer shortened, scratch;
};

static void lookup_deinit(struct lookup *lookup)
{
	free(lookup->fits);
	buffer_deinit(&lookup->shortened);
	buffer_deinit(&lookup->scratch);
}

static bool contains(struct bytes text, struct bytes part)
{
	return memmem(text.data, text.size, part.data, part.size);
}

// Whether `part` is all of `name`, or what follows a module, namespace or class in it. The
// labels of a flame graph may also be cut short with `…`.
static bool is_last_part(struct bytes name, struct bytes part)
{
	struct bytes stem = bytes_without_suffix(part, ELLIPSIS);
	for (size_t start = 0; stem.size && start + stem.size <= name.size; start++) {
		if (stem.size == part.size)
			start = name.size - stem.size;
		if ((!start || strchr(":.!/ ", name.data[start - 1])) &&
		    !memcmp(name.data + start, stem.data, stem.size))
			return true;
	}
	return false;
}

// `f` for `f<int>(char) const`, `f_[k]` and JavaScript's `f (app.js:1:2)`.
static struct bytes without_arguments(struct bytes name)
{
	struct bytes last = short_name_last_part(name);
	size_t kept = MIN_OF(bytes_find(last, '<'), bytes_find(last, '('));
	struct bytes bare = text_trim(bytes_head(name, name.size - last.size + kept));
	bool is_annotated = bytes_ends_with(bare, "]") && bare.size > 4 &&
			    bytes_starts_with(bytes_skip(bare, bare.size - 4), "_[");
	return is_annotated ? bytes_head(bare, bare.size - 4) : bare;
}

static bool is_unnamed_in_module(struct bytes name, struct bytes module)
{
	struct bytes stem = bytes_without_suffix(module, "]");
	return bytes_starts_with(module, "[") && stem.size < module.size &&
	       bytes_equal(bytes_head(name, stem.size), stem) &&
	       bytes_starts_with(bytes_skip(name, stem.size), "+0x");
}

// Text that was fitted to some width comes out the same when it is fitted to its own.
static bool is_label_of(struct lookup *lookup, struct bytes name)
{
	buffer_clear(&lookup->scratch);
	name_label_append(&lookup->scratch, name_label_of(name), lookup->given_width);
	return bytes_equal(buffer_bytes(&lookup->scratch), lookup->given);
}

static enum fit fit_of_shortened(struct lookup *lookup, struct bytes name)
{
	buffer_clear(&lookup->shortened);
	short_name_append(&lookup->shortened, name);
	struct bytes shortened = buffer_bytes(&lookup->shortened);
	buffer_clear(&lookup->scratch);
	name_label_append_fitted(&lookup->scratch, shortened, lookup->given_width);
	if (bytes_equal(buffer_bytes(&lookup->scratch), lookup->given))
		return FIT_SHORTENED;
	buffer_clear(&lookup->scratch);
	short_name_append_shortest(&lookup->scratch, name);
	if (is_last_part(shortened, lookup->given) ||
	    is_last_part(buffer_bytes(&lookup->scratch), lookup->given) ||
	    is_last_part(name, lookup->given))
		return FIT_PART;
	return is_label_of(lookup, name) ? FIT_LABEL : FIT_NONE;
}

static enum fit fit_of(struct lookup *lookup, const struct frame *frame)
{
	struct bytes given = lookup->given, name = lookup->view->names[frame->name];
	struct bytes qualified = lookup->view->names[frame->qualified_name];
	if (bytes_equal(name, given) || bytes_equal(qualified, given))
		return FIT_WHOLE;
	if (is_unnamed_in_module(name, given))
		return FIT_UNNAMED_IN_MODULE;
	if (contains(given, BYTES_LITERAL(ELLIPSIS)))
		return fit_of_shortened(lookup, name);
	if (is_last_part(name, given))
		return FIT_PART;
	if (contains(name, given) && is_last_part(without_arguments(name), given))
		return FIT_BARE_PART;
	return contains(name, lookup->given_last_part) && is_label_of(lookup, name) ? FIT_LABEL
										    : FIT_NONE;
}

static struct bytes without_inlining_mark(struct bytes name)
{
	return bytes_without_suffix(bytes_without_suffix(name, inlining_mark(INLINING_INLINED)),
				    inlining_mark(INLINING_PARTLY));
}

static void fit_each_frame(struct lookup *lookup, struct bytes given, const uint64_t *weights)
{
	const struct view *view = lookup->view;
	lookup->given = given;
	lookup->given_last_part = short_name_last_part(given);
	lookup->given_width = MAX_OF(display_width(given), 1);
	for (size_t id = 0; id < view->frame_count && given.size; id++) {
		const struct frame *frame = &view->frames[id];
		if (frame->flags & FRAME_ROOT || id == view->no_frame ||
		    (weights && !weights[frame->name]))
			continue;
		// A function's frames are mostly neighbours, and shortening its name is slow.
		bool is_as_last = id && frame->name == frame[-1].name &&
				  frame->qualified_name == frame[-1].qualified_name &&
				  frame->flags == frame[-1].flags;
		lookup->fits[id] =
			is_as_last ? lookup->fits[id - 1] : (uint8_t)fit_of(lookup, frame);
		lookup->best = MAX_OF(lookup->best, lookup->fits[id]);
	}
}

// `weights` is optional, and leaves out the names that are on no stack.
static struct symfold_error *fit_frames(struct lookup *lookup, struct bytes given,
					const uint64_t *weights)
{
	TRY(ALLOCATE(lookup->fits, lookup->view->frame_count));
	fit_each_frame(lookup, given, weights);
	if (lookup->best == FIT_NONE && without_inlining_mark(given).size < given.size)
		fit_each_frame(lookup, without_inlining_mark(given), weights);
	// In `OTHER <<…map::find>>` the label tells the function, even before groups are made.
	struct bytes entry = name_label_entry_point(given);
	if (lookup->best == FIT_NONE && entry.size < given.size &&
	    bytes_starts_with(entry, ELLIPSIS))
		fit_each_frame(lookup, bytes_skip(entry, strlen(ELLIPSIS)), weights);
	return buffer_check(&lookup->shortened) ?: buffer_check(&lookup->scratch);
}

static bool is_meant(const struct lookup *lookup, size_t frame)
{
	enum fit fit = lookup->fits[frame];
	return fit != FIT_NONE && (fit == lookup->best || fit == FIT_UNNAMED_IN_MODULE);
}

// For each name, its inclusive weight over all columns.
static struct symfold_error *weigh_names(const struct view *view, uint64_t **out)
{
	TRY(name_weights_compute(view, NULL, out));
	for (uint32_t name = 0; name < view->name_count; name++) {
		uint64_t sum = 0;
		for (size_t column = 0; column < view->columns.count; column++)
			sum = saturating_add(sum, name_weights_of(view, *out, name)[column]);
		(*out)[name] = sum;
	}
	return NULL;
}

struct candidate {
	uint32_t name;
	size_t distance;
	uint64_t weight;
};

typedef VECTOR(struct candidate) candidate_list;

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return COMPARE(a->distance, b->distance) ?: COMPARE(b->weight, a->weight) ?: COMPARE(a->name, b->name);
}

// Takes the name's weight away, so that no name is added twice.
static struct symfold_error *add_candidate(candidate_list *list, uint64_t *weights, uint32_t name,
					   size_t distance)
{
	if (weights[name])
		TRY(vector_push(list, (struct candidate){name, distance, weights[name]}));
	weights[name] = 0;
	return NULL;
}

// Names are whole, since shortened ones may not tell the candidates apart.
static void append_candidates(struct buffer *out, const struct view *view, candidate_list *list,
			      size_t most)
{
	vector_sort(list, compare_candidates);
	for (size_t i = 0; i < MIN_OF(list->count, most); i++)
		buffer_printf(out, "\n%.*s", BYTES_FORMAT(view->names[list->items[i].name]));
}

// Edits from the given name to the closest of a name's forms; 0 if the name holds it.
static size_t distance_to(struct bytes name, const char *given)
{
	if (strcasestr((const char *)name.data, given))
		return 0;
	struct bytes typed = bytes_of_string(given);
	return MIN_OF(text_edit_distance(typed, name),
		      text_edit_distance(short_name_last_part(typed),
					 short_name_last_part(without_arguments(name))));
}

struct symfold_error *function_lookup_nearest(const struct view *view, const char *given)
{
	SCOPED(free) uint64_t *weights = NULL;
	SCOPED_VALUE(vector_deinit) candidate_list nearest = {0};
	TRY(weigh_names(view, &weights));
	size_t farthest = 1 + MIN_OF(short_name_last_part(bytes_of_string(given)).size / 3, 5);
	for (size_t id = 0; id < view->frame_count; id++) {
		uint32_t name = view->frames[id].name;
		if (view->frames[id].flags & FRAME_ROOT || !weights[name])
			continue;
		size_t distance = distance_to(view->names[name], given);
		if (distance <= farthest)
			TRY(add_candidate(&nearest, weights, name, distance));
		weights[name] = 0;
	}
	SCOPED_VALUE(buffer_deinit) struct buffer list = {0};
	append_candidates(&list, view, &nearest, MOST_NEAREST);
	TRY(buffer_check(&list));
	return error_create(ERROR_NOT_FOUND, "'%s' matches nothing; %s%s", given,
			    nearest.count ? "the nearest names are:"
					  : "`symfold top -n 0` lists the functions",
			    buffer_string(&list));
}

static struct symfold_error *find(struct lookup *lookup, const char *given)
{
	const struct view *view = lookup->view;
	SCOPED(free) uint64_t *weights = NULL;
	SCOPED_VALUE(vector_deinit) candidate_list candidates = {0};
	TRY(weigh_names(view, &weights));
	TRY(fit_frames(lookup, text_trim(bytes_of_string(given)), weights));
	bool is_module = false;
	for (size_t id = 0; id < view->frame_count; id++) {
		is_module |= lookup->fits[id] == FIT_UNNAMED_IN_MODULE;
		if (is_meant(lookup, id))
			TRY(add_candidate(&candidates, weights, view->frames[id].name, 0));
	}
	if (!candidates.count)
		return function_lookup_nearest(view, given);
	if (candidates.count == 1 || is_module)
		return NULL;

	SCOPED_VALUE(buffer_deinit) struct buffer list = {0};
	append_candidates(&list, view, &candidates, MOST_CANDIDATES);
	TRY(buffer_check(&list));
	return error_create(ERROR_USAGE, "'%s' could be any of %zu functions; the hottest are:%s",
			    given, candidates.count, buffer_string(&list));
}

struct symfold_error *function_lookup_frames(const struct view *view, const char *given, bool **out)
{
	SCOPED_VALUE(lookup_deinit) struct lookup lookup = {.view = view};
	TRY(find(&lookup, given));
	TRY(ALLOCATE(*out, view->frame_count));
	for (size_t id = 0; id < view->frame_count; id++)
		(*out)[id] = is_meant(&lookup, id);
	return NULL;
}

struct symfold_error *function_lookup_bind(const struct view *view, struct pattern *pattern)
{
	const char *text = pattern_text(pattern);
	bool has_syntax = strpbrk(text, "*%^|{}@;") || strstr(text, ELLIPSIS);
	// Only brackets, marks and labels show what `module!function` lacks, so other text matches
	// as it is.
	struct bytes given = bytes_of_string(text);
	bool may_differ =
		has_syntax || strchr(text, '[') || without_inlining_mark(given).size < given.size;
	if (!may_differ && !strstr(text, "::"))
		return NULL;
	// A lone `*` is a wildcard, even though some name may end in one.
	if (!text[strspn(text, "*%^|{}@; " ELLIPSIS)])
		return NULL;
	SCOPED_VALUE(lookup_deinit)
	struct lookup lookup = {.view = view};
	TRY(fit_frames(&lookup, given, NULL));
	// A pattern may match many functions, so every fit counts, and not only the closest.
	for (size_t id = 0; id < view->frame_count; id++) {
		const struct frame *frame = &view->frames[id];
		if (may_differ ? lookup.fits[id] != FIT_NONE : lookup.fits[id] == FIT_LABEL)
			TRY(pattern_bind_name(pattern,
					      view->names[frame->qualified_name ?: frame->name],
					      has_syntax));
	}
	return NULL;
}
