#include "write/text_grid.h"

#include "base/text.h"

enum {
	HELD_BYTES = 256 << 10,
	// One long name should not push every row's later columns off the screen.
	WIDEST_COLUMN = 64,
	GAP = 2,
};

void text_grid_deinit(struct text_grid *grid)
{
	buffer_deinit(&grid->text);
	vector_deinit(&grid->cells);
	vector_deinit(&grid->columns);
}

void text_grid_cell(struct text_grid *grid, struct bytes text, bool right_aligned)
{
	buffer_append(&grid->text, text);
	struct grid_cell cell = {.end = buffer_size(&grid->text)};
	if (grid->text.failed || vector_push(&grid->cells, cell) ||
	    vector_resize(&grid->columns, MAX_OF(grid->columns.count, grid->column + 1))) {
		grid->failed = true;
		return;
	}
	struct grid_column *column = &grid->columns.items[grid->column++];
	size_t width = text_width(text);
	if (width <= WIDEST_COLUMN)
		column->width = MAX_OF(column->width, width);
	column->right_aligned |= right_aligned;
}

static void write_held(struct text_grid *grid)
{
	// Spaces are owed until more text follows, so that no line ends in them.
	size_t start = 0, index = 0, owed = 0;
	for (size_t i = 0; i < grid->cells.count && !grid->failed; i++) {
		struct grid_cell cell = grid->cells.items[i];
		struct grid_column column = grid->columns.items[index++];
		struct bytes text = bytes_of(buffer_string(&grid->text) + start, cell.end - start);
		size_t width = text_width(text), padding = MAX_OF(column.width, width) - width;
		start = cell.end;

		owed += column.right_aligned ? padding : 0;
		for (; text.size && owed; owed--)
			output_char(grid->output, ' ');
		output_write(grid->output, text);
		owed += GAP + (column.right_aligned ? 0 : padding);
		if (cell.ends_row) {
			output_char(grid->output, '\n');
			index = owed = 0;
		}
	}
	grid->cells.count = 0;
	buffer_clear(&grid->text);
}

void text_grid_end_row(struct text_grid *grid)
{
	if (grid->cells.count)
		vector_last(&grid->cells)->ends_row = true;
	grid->column = 0;
	if (buffer_size(&grid->text) + grid->cells.count > HELD_BYTES)
		write_held(grid);
}

void text_grid_end(struct text_grid *grid)
{
	write_held(grid);
	grid->columns.count = 0;
}
