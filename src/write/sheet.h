// The rows of an annotation in text: figures, a label, the bars of loops, then source or an
// instruction. A row is built and put piece by piece, since each piece has its own style.
#ifndef SYMFOLD_WRITE_SHEET_H
#define SYMFOLD_WRITE_SHEET_H

#include "annotate/annotation.h"
#include "base/output.h"

enum { SHARE_WIDTH = 6 };

// Parameters of ECMA-48's "select graphic rendition".
#define STYLE_PLAIN ""
#define STYLE_STRONG "1"
#define STYLE_FAINT "2"
#define STYLE_HOT "1;31"
#define STYLE_WARM "33"
#define STYLE_LINK "36"
#define STYLE_LOOP "35"

struct sheet {
	const struct annotation *annotation;
	const struct view *view;
	const struct annotated_function *function;
	struct output *output;
	bool has_color;
	int weight_width, label_width, loop_width;
	size_t most_width, used_width; // of a row, in columns; the first is 0 for no limit
	struct buffer text;
};

// What lies between two hot regions.
struct fold {
	size_t count;
	uint64_t exclusive;
};

void sheet_deinit(struct sheet *sheet);
// These two write the text that was built, and clear it. A row is cut at the terminal's edge.
void sheet_put(struct sheet *sheet, const char *style);
void sheet_end_row(struct sheet *sheet, const char *style);
const char *sheet_style_of(const struct cost *cost);

// Fits the name to the rest of the row, but for the `kept` columns that are to follow it.
// Those get at most half of what is left.
void sheet_append_name(struct sheet *sheet, struct bytes name, size_t kept);
void sheet_append_path(struct sheet *sheet, struct bytes path);
void sheet_append_weight(struct sheet *sheet, uint64_t weight);
// Appends a source line, if it is at hand, with spaces for its tabs.
void sheet_append_source(const struct annotation *annotation, struct source_position position,
			 struct buffer *out);

// The columns of figures. A zeroed cost leaves them blank.
void sheet_put_figures(struct sheet *sheet, const struct cost *cost, const char *style);
void sheet_put_label(struct sheet *sheet, const char *label);
// A bar for each loop around the instruction. Only its own row shows where a loop turns.
void sheet_put_loops(struct sheet *sheet, const struct instruction *instruction, bool is_own_row);
void sheet_put_blank_columns(struct sheet *sheet, const struct instruction *instruction);
// Leaves the row open for its title.
void sheet_put_headings(struct sheet *sheet, const char *label);

// Adds the cost to the fold unless it is shown.
bool sheet_folds_away(struct fold *fold, const struct cost *cost);
// These write whole rows.
void sheet_put_fold(struct sheet *sheet, struct fold *fold, const char *noun);
// `instruction` is NULL for a line.
void sheet_put_callees(struct sheet *sheet, const struct cost *cost,
		       const struct instruction *instruction, int indent);
// The text that was built, on as many rows as it takes.
void sheet_put_wrapped(struct sheet *sheet, const char *style);
void sheet_put_problem(struct sheet *sheet, const char *what, const char *problem);

#endif
