// Aligns cells of text in columns. It holds only so many rows before writing
// them, so a long table streams, and its columns may widen on the way.
//
// Given a width to keep to, it first leaves out spare columns until those with text have a fair
// part of it. They then share what there is, and each cell gives way according to its kind. If even
// that is too wide, the last columns of figures go too. No figure is ever cut.
#ifndef SYMFOLD_WRITE_TEXT_GRID_H
#define SYMFOLD_WRITE_TEXT_GRID_H

#include "base/output.h"

enum cell_kind {
	CELL_TEXT,   // goes on in further lines; in a narrow last column, it moves beneath its row
	CELL_NAME,   // is shortened, as query/name_label.h does it
	CELL_PATH,   // loses its first folders
	CELL_RIGID,  // makes its whole column keep its width
	CELL_NUMBER, // likewise, and aligns it on the right
};

struct cell_style {
	enum cell_kind kind;
	uint8_t spare_rank; // as in `struct report_column`
	// The bytes around a name, as in `struct value`.
	uint8_t suffix_size;
	uint16_t prefix_size;
};

struct grid_cell {
	size_t end; // in `text`
	struct cell_style style;
	bool ends_row;
};

struct grid_column {
	size_t wanted_width, width;
	uint8_t spare_rank;
	bool right_aligned, is_rigid, has_names, is_left_out;
	struct bytes unwritten; // of its cell in the row that is being written
};

// Set the first two members, and zero the rest.
struct text_grid {
	struct output *output;
	size_t most_width; // 0 for no limit
	// The headings of the columns that were left out, with commas. The user clears it.
	struct buffer left_out;
	struct buffer text, fitted;
	VECTOR(struct grid_cell) cells;
	VECTOR(struct grid_column) columns;
	size_t column;
	bool has_written;
	bool failed; // memory ran out
};

void text_grid_deinit(struct text_grid *grid);
void text_grid_cell(struct text_grid *grid, struct bytes text, struct cell_style style);
void text_grid_end_row(struct text_grid *grid);
// Writes what is held and forgets the columns.
void text_grid_end(struct text_grid *grid);

// The part of a terminal's width that spare columns leave to a single long column of text.
static inline size_t text_grid_room_for_text(size_t most_width)
{
	return most_width * 11 / 20;
}

// Appends as much of the path's end as fits in `width` columns, which must be at least 1.
void text_grid_append_path(struct buffer *out, struct bytes path, size_t width);

#endif
