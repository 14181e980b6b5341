// Aligns cells of text in columns. It holds only so many rows before writing
// them, so a long table streams, and its columns may widen on the way.
#ifndef SYMFOLD_WRITE_TEXT_GRID_H
#define SYMFOLD_WRITE_TEXT_GRID_H

#include "base/output.h"

struct grid_cell {
	size_t end; // in `text`
	bool ends_row;
};

struct grid_column {
	size_t width;
	bool right_aligned;
};

// Set `output` and zero the rest.
struct text_grid {
	struct output *output;
	struct buffer text;
	VECTOR(struct grid_cell) cells;
	VECTOR(struct grid_column) columns;
	size_t column;
	bool failed; // memory ran out
};

void text_grid_deinit(struct text_grid *grid);
// One right-aligned cell makes its whole column so.
void text_grid_cell(struct text_grid *grid, struct bytes text, bool right_aligned);
void text_grid_end_row(struct text_grid *grid);
// Writes what is held and forgets the columns.
void text_grid_end(struct text_grid *grid);

#endif
