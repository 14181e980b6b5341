// A comparison in sentences, for the text table, the report in Markdown and the flame graph.
#ifndef SYMFOLD_WRITE_DIFF_WORDS_H
#define SYMFOLD_WRITE_DIFF_WORDS_H

#include "query/gate.h"
#include "write/value.h"

// The answer to "is it slower?" in a few words, such as "Slower".
const char *diff_words_answer(const struct comparison *comparison);
// What follows the answer: the total's change with its interval.
void diff_words_append_total(struct buffer *line, const struct comparison *comparison);
// What the noise was estimated from.
const char *diff_words_noise(const struct comparison *comparison);
// What stands in place of a table that would have no significant row.
const char *diff_words_only_noise(const struct view *diff);
// Such as "1,250.0 ms of cpu-clock, the mean of 5 runs".
void diff_words_append_side(struct buffer *line, const struct diff_input *input,
			    const struct view *diff, enum diff_side side);
// Such as "parse was inlined into main". `append_name` writes each of the names.
void diff_words_append_move(struct buffer *line, const struct view *diff,
			    const struct diff_move *move,
			    void (*append_name)(struct buffer *, struct bytes));

// The growth as people read it: in points, or in the view's unit.
struct value diff_change_for_people(const struct view *diff, struct diff_pair pair);
// A margin or a bound of that growth. NaN is null.
struct value diff_bound_for_people(const struct view *diff, double bound);
// One side's share or weight, whichever is compared.
struct value diff_weight_for_people(const struct view *diff, struct diff_pair pair,
				    enum diff_side side);
// The growth of a weight, exactly.
struct value diff_weight_change(const struct view *diff, struct diff_pair pair);

#endif
