// The runs of a diff in one profile, where equal names meet. The other files in this folder then
// change the side before, until what is the same code has the same name on both sides.
#ifndef SYMFOLD_QUERY_LINEUP_MERGED_H
#define SYMFOLD_QUERY_LINEUP_MERGED_H

#include "query/diff.h"

enum { ON_BOTH_SIDES = 1 << DIFF_BEFORE | 1 << DIFF_AFTER };

struct merged {
	const struct diff_input *input;
	// A row's event is its side. Weights are scaled so that a side's sum is its mean per run.
	struct profile *profile;
	// Spelt already, with their names in the profile. Each comes from one run, and is on some
	// stack or is a root.
	VECTOR(struct frame) frames;
	u32_vector roots; // by origin: a frame, or NO_ID
	struct diff_facts *facts;
	double totals[DIFF_SIDE_COUNT]; // of the rows' weights
	struct buffer text;
};

// `merged` has `input` and zeroed `facts`, and needs merged_deinit() even after a failure.
MUST_USE struct symfold_error *merged_fill(struct merged *merged, struct monitor *monitor);
void merged_deinit(struct merged *merged);

static inline struct bytes merged_name(const struct merged *merged, uint32_t name)
{
	return string_pool_bytes(&merged->profile->names, name);
}

static inline enum diff_side merged_side_of(const struct merged *merged, uint32_t frame)
{
	return merged->facts->sources.items[frame].run < merged->input->before_count ? DIFF_BEFORE
										     : DIFF_AFTER;
}

// Interns what was built in `merged->text`.
MUST_USE struct symfold_error *merged_add_text(struct merged *merged, uint32_t *out);
// For each name, a bit for each side that has a frame of that name. The caller frees the array.
MUST_USE struct symfold_error *merged_sides_of_names(const struct merged *merged, uint8_t **out);
// Takes the content of `stacks`.
void merged_replace_stacks(struct merged *merged, struct stack_table *stacks);
// Whether it is code that has a name.
bool merged_is_function(const struct merged *merged, uint32_t frame);
// About how many samples a side's weight stands for.
double merged_samples(const struct merged *merged, enum diff_side side, double weight);
// Whether chance cannot explain that the other side has none of this weight.
bool merged_is_telling(const struct merged *merged, enum diff_side side, double weight);

// The steps, in their order. Each notes what it did in `facts->moves`.
// Programs and libraries whose files have other names.
MUST_USE struct symfold_error *lineup_files(struct merged *merged);
// Folded text does not mark its root frame. A first frame is one if some root has its name.
MUST_USE struct symfold_error *lineup_roots(struct merged *merged);
MUST_USE struct symfold_error *lineup_renames(struct merged *merged, struct monitor *monitor);
MUST_USE struct symfold_error *lineup_inlining(struct merged *merged, struct monitor *monitor);
MUST_USE struct symfold_error *lineup_lines(struct merged *merged,
					    const struct source_provider *sources);

#endif
