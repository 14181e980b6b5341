// The rows of `xperf -a dumper`, as its header describes them. They only look
// like CSV: names and command lines hold commas and quotes that nothing escapes.
#ifndef SYMFOLD_READ_TEXT_XPERF_COLUMNS_H
#define SYMFOLD_READ_TEXT_XPERF_COLUMNS_H

#include "base/string_pool.h"

// The columns that the reader looks for, wherever a version of xperf puts them.
enum xperf_role {
	XPERF_PROCESS,
	XPERF_TID,
	XPERF_OLD_PROCESS,
	XPERF_OLD_TID,
	XPERF_WOKEN_TID,
	XPERF_IN_DPC,
	XPERF_CPU,
	XPERF_ADDRESS,
	XPERF_FRAME,
	XPERF_FRAME_NUMBER,
	XPERF_COUNT,
	XPERF_OLD_STATE,
	XPERF_WAIT_REASON,
	XPERF_PARENT_PID,
	XPERF_COMMAND_LINE,
	XPERF_THREAD_NAME,
	XPERF_BASE,
	XPERF_END,
	XPERF_FILE_NAME,
	XPERF_FLAGS,
	XPERF_SOURCE,
	XPERF_NEW_INTERVAL,
	XPERF_ROLE_COUNT,
};

enum { XPERF_TIME_COLUMN = 1, XPERF_MOST_COLUMNS = 128 };

struct xperf_column {
	struct bytes name;
	enum { XPERF_PLAIN, XPERF_PROCESS_NAME, XPERF_FUNCTION, XPERF_FREE_TEXT } content;
};

// One type of row. Column 0 is its name.
struct xperf_layout {
	const struct xperf_column *columns;
	size_t column_count;
	size_t last_loose;		     // the column that takes any commas left over
	uint8_t column_of[XPERF_ROLE_COUNT]; // 0 if there is none
};

struct xperf_row {
	const struct xperf_layout *layout;
	size_t field_count;
	struct bytes fields[XPERF_MOST_COLUMNS]; // trimmed
};

struct xperf_frame {
	uint64_t address;
	struct bytes text; // `image!function`
};

// From a line of the header. What `out` points to is kept in `arena`.
MUST_USE struct symfold_error *xperf_layout_parse(struct arena *arena, struct bytes line,
						  struct xperf_layout *out);
// A short line gives fewer fields than there are columns.
void xperf_row_split(const struct xperf_layout *layout, struct bytes line, struct xperf_row *out);

// Empty if the row lacks it.
static inline struct bytes xperf_field(const struct xperf_row *row, enum xperf_role role)
{
	size_t column = row->layout->column_of[role];
	return column && column < row->field_count ? row->fields[column] : BYTES_LITERAL("");
}

// A decimal field; NO_ID if it is absent or anything else.
uint32_t xperf_id(const struct xperf_row *row, enum xperf_role role);
// Splits `name ( pid)`. Gives NO_ID if the field has another form.
uint32_t xperf_process(struct bytes field, struct bytes *name_out);
// A Stack row may go on after its first frame with more, each as `[number,] address, text`.
// Cuts those off `frame`, and gives the first of them, whose text holds the rest; else false.
bool xperf_frame_split(struct xperf_frame *frame, struct xperf_frame *next_out);
// Without its enclosing quotes, if any.
struct bytes xperf_unquote(struct bytes field);

#endif
