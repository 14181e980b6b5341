// A profile after selection, spelling and PerfView's patterns: what every table, tree and
// export reads. It borrows the profile and never changes it.
//
// Weights stand in columns. Most views have one; others have events side by side, or the
// sides of a diff. Each row is in one column, and whatever sums rows gives an array with a
// weight for each column.
#ifndef SYMFOLD_QUERY_VIEW_H
#define SYMFOLD_QUERY_VIEW_H

#include "base/monitor.h"
#include "model/selection.h"
#include "model/thread_state.h"
#include "query/spelling.h"

// Each item is a list separated by `;`. Strings are borrowed.
typedef VECTOR(const char *) pattern_lists;

// Zeroed options keep every sample of the default event.
struct view_options {
	// The columns: so many of `profile.events`, from this index on. A count of 0 is one.
	uint32_t event, event_count;
	bool weigh_samples;
	// A time range needs `profile.samples`.
	struct selection selection;
	struct naming_options naming;
	// Optional, and borrowed: it is used if it suits `naming`.
	const struct spelt_frames *spelling;
	pattern_lists presets, group, fold, include, exclude;
	double fold_percent; // from 0 to 100
	bool collapse_recursion;
	unsigned jobs;
};

struct view_row {
	uint32_t root;	 // the frame above the stack, or NO_ID
	uint32_t stack;	 // in `view.stacks`; it may be empty
	uint32_t thread; // in `profile.threads`
	uint32_t origin; // in `profile.origins`
	uint32_t column;
	enum thread_state state; // known only for wall time in the first column
	uint64_t weight, count;
};

struct view_column {
	const char *event, *unit, *meaning;
	enum quantity quantity;
	uint64_t total, sample_count;
};

struct view {
	const struct profile *profile;
	// Valid until the view is destroyed. Ids extend the profile's, since spelling,
	// roots and groups add frames and names.
	const struct frame *frames;
	size_t frame_count;
	const struct bytes *names; // each followed by a NUL
	size_t name_count;
	const struct stack_table *stacks;
	uint32_t no_frame; // "ROOT", which stands for weight that has no frame
	// Different rows may have equal stacks.
	VECTOR(struct view_row) rows;
	// For each of the profile's rows: its index in `rows`, or NO_ID if it was dropped.
	u32_vector row_of_profile_row;

	VECTOR(struct view_column) columns; // at least one
	// The first column again, for all that shows only one.
	const char *event, *unit, *meaning;
	enum quantity quantity;
	uint64_t total, sample_count;
	uint32_t weight_scale;
	bool tells_waits; // some row waits, so pictures colour the states apart
	// The columns are the sides of a diff (query/diff.h).
	bool is_diff;
	bool compares_shares; // or else the weights themselves
	int64_t start_ns, end_ns;
	unsigned jobs;

	// Private: what the pointers above refer to, where it is not the profile's.
	struct view_storage *storage;
	struct selection range; // only its times
	bool weigh_samples, weight_is_time;
};

// ERROR_USAGE for a bad pattern or preset, so that it is told before a trace is read.
MUST_USE struct symfold_error *view_options_check(const struct view_options *options);
void view_options_deinit(struct view_options *options);

// A profile with no events gives an empty view.
MUST_USE struct symfold_error *view_create(const struct profile *profile,
					   const struct view_options *options,
					   struct monitor *monitor, struct view **out);
void view_destroy(struct view *view);
DEFINE_SCOPED(view_destroy, struct view)

// A borrowed copy that describes another column where the view describes its first. It is for
// formatting that column's weights, and must not be destroyed.
struct view view_of_column(const struct view *view, size_t column);

// How heavy something is in a diff: the sum of its two shares or weights, given by column.
static inline double view_weigh_sides(const struct view *view, uint64_t first, uint64_t second)
{
	if (!view->compares_shares)
		return (double)first + (double)second;
	return (double)first / (double)MAX_OF(view->columns.items[0].total, 1) +
	       (double)second / (double)MAX_OF(view->columns.items[1].total, 1);
}

// Orders two arrays of weights with the heavier first: by the first column, then by the next. A
// diff goes by both of its sides.
static inline int view_compare_heavier(const struct view *view, const uint64_t *a,
				       const uint64_t *b)
{
	if (view->is_diff &&
	    view_weigh_sides(view, a[0], a[1]) != view_weigh_sides(view, b[0], b[1]))
		return COMPARE(view_weigh_sides(view, b[0], b[1]),
			       view_weigh_sides(view, a[0], a[1]));
	size_t column = 0;
	while (column + 1 < view->columns.count && a[column] == b[column])
		column++;
	return COMPARE(b[column], a[column]);
}

static inline struct bytes view_frame_name(const struct view *view, uint32_t frame)
{
	return view->names[view->frames[frame].name];
}

// Their strings are ids in `view.names`.
static inline struct label_set view_row_labels(const struct view *view, const struct view_row *row)
{
	return label_sets_get(&view->profile->labels,
			      view->profile->origins.items[row->origin].labels);
}

// Whether the weights are themselves called samples, so that a count beside them adds nothing.
static inline bool view_weighs_in_samples(const struct view *view)
{
	return view->quantity == QUANTITY_COUNT || view->quantity == QUANTITY_UNKNOWN;
}

// For each frame, whether it has this shown name and is no root frame. The caller frees the array.
MUST_USE struct symfold_error *view_find_frames(const struct view *view, struct bytes name,
						bool **out);

// False unless that sample is in the view's first column; else its row and its weight there.
bool view_find_sample(const struct view *view, const struct profile_sample *sample,
		      uint32_t *row_out, uint64_t *weight_out);

#endif
