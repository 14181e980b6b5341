#include "write/text_grid.h"

#include "base/display.h"
#include "query/name_label.h"

enum {
	HELD_BYTES = 256 << 10,
	// Without a limit, one long name should not push every row's later columns off the screen.
	WIDEST_COLUMN = 64,
	// Text is squeezed no further than this.
	NARROWEST_COLUMN = 18,
	NARROWEST_LAST_COLUMN = 12,
	GAP = 2,
	HANGING_INDENT = 4,
};

void text_grid_deinit(struct text_grid *grid)
{
	buffer_deinit(&grid->left_out);
	buffer_deinit(&grid->text);
	buffer_deinit(&grid->fitted);
	vector_deinit(&grid->cells);
	vector_deinit(&grid->columns);
}

void text_grid_cell(struct text_grid *grid, struct bytes text, struct cell_style style)
{
	buffer_append(&grid->text, text);
	struct grid_cell cell = {.end = buffer_size(&grid->text), .style = style};
	if (grid->text.failed || vector_push(&grid->cells, cell) ||
	    vector_resize(&grid->columns, MAX_OF(grid->columns.count, grid->column + 1))) {
		grid->failed = true;
		return;
	}
	struct grid_column *column = &grid->columns.items[grid->column++];
	column->spare_rank = style.spare_rank;
	column->right_aligned |= style.kind == CELL_NUMBER;
	column->is_rigid |= style.kind == CELL_NUMBER || style.kind == CELL_RIGID;
	column->has_names |= style.kind == CELL_NAME;
	size_t width = display_width(text);
	if (width <= WIDEST_COLUMN || column->is_rigid || grid->most_width)
		column->wanted_width = MAX_OF(column->wanted_width, width);
}

static struct bytes text_of_cell(const struct text_grid *grid, size_t index)
{
	size_t start = index ? grid->cells.items[index - 1].end : 0;
	return bytes_of(buffer_string(&grid->text) + start, grid->cells.items[index].end - start);
}

static size_t width_within(const struct grid_column *column, size_t widest_text)
{
	return column->is_rigid ? column->wanted_width : MIN_OF(column->wanted_width, widest_text);
}

// The width of a row if no column of text is wider than `widest_text`.
static size_t row_width(const struct text_grid *grid, size_t widest_text)
{
	size_t width = 0;
	VECTOR_FOR_EACH(column, &grid->columns) {
		if (!column->is_left_out)
			width += (width ? GAP : 0) + width_within(column, widest_text);
	}
	return width;
}

// Short columns of text, such as a module's name, do not count as room for the long ones.
static bool leaves_room_for_text(const struct text_grid *grid)
{
	size_t long_count = 0;
	VECTOR_FOR_EACH(column, &grid->columns)
		long_count += !column->is_left_out && !column->is_rigid &&
			      column->wanted_width > NARROWEST_COLUMN;
	size_t each = long_count > 1 ? grid->most_width * 3 / 4 / long_count
				     : text_grid_room_for_text(grid->most_width);
	return row_width(grid, MAX_OF(each, NARROWEST_COLUMN)) <= grid->most_width;
}

static void leave_out_rank(struct text_grid *grid, unsigned rank, bool is_left_out)
{
	VECTOR_FOR_EACH(column, &grid->columns) {
		if (column->spare_rank == rank)
			column->is_left_out = is_left_out;
	}
}

// The first row is that of the headings.
static void list_left_out(struct text_grid *grid)
{
	for (size_t i = 0; i < MIN_OF(grid->columns.count, grid->cells.count); i++) {
		struct bytes heading = text_of_cell(grid, i);
		bool is_new = heading.size;
		for (size_t j = 0; j < i; j++)
			is_new &= !grid->columns.items[j].is_left_out ||
				  !bytes_equal(text_of_cell(grid, j), heading);
		if (grid->columns.items[i].is_left_out && is_new)
			buffer_printf(&grid->left_out, "%s%.*s",
				      buffer_size(&grid->left_out) ? ", " : "",
				      BYTES_FORMAT(heading));
	}
}

static void choose_columns(struct text_grid *grid)
{
	unsigned highest_rank = 0;
	VECTOR_FOR_EACH(column, &grid->columns) {
		column->is_left_out = column->spare_rank;
		highest_rank = MAX_OF(highest_rank, column->spare_rank);
	}
	for (unsigned rank = 1; rank <= highest_rank; rank++) {
		leave_out_rank(grid, rank, false);
		leave_out_rank(grid, rank, !leaves_room_for_text(grid));
	}
	for (size_t i = grid->columns.count;
	     i-- > 1 && row_width(grid, NARROWEST_COLUMN) > grid->most_width;)
		grid->columns.items[i].is_left_out |= grid->columns.items[i].is_rigid;
	list_left_out(grid);
}

static void share_width(struct text_grid *grid)
{
	enum { LEAST_WIDTH = 4 };
	size_t widest_text = grid->most_width;
	while (widest_text > LEAST_WIDTH && row_width(grid, widest_text) > grid->most_width)
		widest_text--;
	// Text in the last column can move beneath its row, so the others have the first claim.
	struct grid_column *last = vector_last(&grid->columns);
	size_t last_wanted = last->wanted_width;
	if (!last->is_rigid && !last->has_names && !last->is_left_out) {
		last->wanted_width = MIN_OF(width_within(last, widest_text), NARROWEST_LAST_COLUMN);
		while (widest_text < grid->most_width &&
		       row_width(grid, widest_text + 1) <= grid->most_width)
			widest_text++;
	}
	VECTOR_FOR_EACH(column, &grid->columns)
		column->width = width_within(column, widest_text);
	size_t spare = grid->most_width - MIN_OF(row_width(grid, widest_text), grid->most_width);
	last->width = MIN_OF(last->width + spare, last_wanted);
	last->wanted_width = last_wanted;
}

static void set_widths(struct text_grid *grid)
{
	if (!grid->most_width) {
		VECTOR_FOR_EACH(column, &grid->columns)
			column->width = column->wanted_width;
		return;
	}
	if (!grid->has_written)
		choose_columns(grid);
	share_width(grid);
}

void text_grid_append_path(struct buffer *out, struct bytes path, size_t width)
{
	size_t excess = display_width(path);
	if (excess <= width) {
		buffer_append(out, path);
		return;
	}
	excess -= width - 1;
	// One more column goes if the cut would fall inside a wide character.
	struct bytes end = bytes_skip(path, display_head(path, excess).size);
	if (display_width(end) >= width)
		end = bytes_skip(path, display_head(path, excess + 1).size);
	size_t slash = MIN_OF(bytes_find(end, '/'), bytes_find(end, '\\'));
	buffer_append_string(out, ELLIPSIS);
	buffer_append(out, bytes_skip(end, slash < end.size ? slash : 0));
}

static void append_name(struct buffer *out, struct bytes text, struct cell_style style,
			size_t width)
{
	size_t end = text.size - style.suffix_size;
	struct bytes prefix = bytes_head(text, style.prefix_size), suffix = bytes_skip(text, end);
	size_t around = display_width(prefix) + display_width(suffix);
	buffer_append(out, prefix);
	name_label_append_fitted(out, bytes_skip(bytes_head(text, end), prefix.size),
				 width > around ? width - around : 1);
	buffer_append(out, suffix);
}

// What the column shows in the next line of its row. It is valid until the next call.
static struct bytes take_line(struct text_grid *grid, struct grid_column *column,
			      struct cell_style style)
{
	struct bytes text = column->unwritten;
	column->unwritten.size = 0;
	if (!grid->most_width || display_width(text) <= column->width)
		return text;
	buffer_clear(&grid->fitted);
	if (style.kind == CELL_NAME) {
		append_name(&grid->fitted, text, style, column->width);
	} else if (style.kind == CELL_PATH) {
		text_grid_append_path(&grid->fitted, text, column->width);
	} else {
		column->unwritten = text;
		return display_wrap(&column->unwritten, column->width, true);
	}
	grid->failed |= grid->fitted.failed;
	return buffer_bytes(&grid->fitted);
}

// Gives whether the row needs another line.
static bool write_line(struct text_grid *grid, const struct grid_cell *cells, size_t count)
{
	// Spaces are owed until more text follows, so that no line ends in them.
	size_t owed = 0;
	bool goes_on = false;
	for (size_t i = 0; i < count; i++) {
		struct grid_column *column = &grid->columns.items[i];
		if (column->is_left_out)
			continue;
		struct bytes text = take_line(grid, column, cells[i].style);
		size_t width = display_width(text), padding = MAX_OF(column->width, width) - width;
		owed += column->right_aligned ? padding : 0;
		for (; text.size && owed; owed--)
			output_char(grid->output, ' ');
		output_write(grid->output, text);
		owed += GAP + (column->right_aligned ? 0 : padding);
		goes_on |= column->unwritten.size != 0;
	}
	output_char(grid->output, '\n');
	return goes_on;
}

// Long text, such as an event's fields, would take many lines in a narrow last column.
static void write_row(struct text_grid *grid, const struct grid_cell *cells, size_t count)
{
	struct grid_column *last = &grid->columns.items[count - 1];
	struct bytes hanging = {0};
	if (cells[count - 1].style.kind == CELL_TEXT && !last->is_left_out &&
	    last->width < grid->most_width / 2 && display_width(last->unwritten) > last->width) {
		hanging = last->unwritten;
		last->unwritten.size = 0;
	}
	while (write_line(grid, cells, count)) {
	}
	while (hanging.size) {
		struct bytes line = display_wrap(&hanging, grid->most_width - HANGING_INDENT, true);
		output_printf(grid->output, "%*s%.*s\n", HANGING_INDENT, "", BYTES_FORMAT(line));
	}
}

static void write_held(struct text_grid *grid)
{
	if (!grid->cells.count)
		return;
	set_widths(grid);
	for (size_t first = 0, i = 0; i < grid->cells.count && !grid->failed; i++) {
		grid->columns.items[i - first].unwritten = text_of_cell(grid, i);
		if (!grid->cells.items[i].ends_row)
			continue;
		write_row(grid, &grid->cells.items[first], i + 1 - first);
		first = i + 1;
	}
	grid->has_written = true;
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
	grid->has_written = false;
}
