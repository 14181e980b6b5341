// Fields and tables, described once and written as text, CSV or JSON. Rows
// stream, and text keeps to the terminal's width. Failures are remembered until report_finish().
#ifndef SYMFOLD_WRITE_REPORT_H
#define SYMFOLD_WRITE_REPORT_H

#include "write/value.h"

enum report_format { REPORT_TEXT, REPORT_CSV, REPORT_JSON };

struct report_column {
	const char *key;     // for JSON and CSV; NULL for a column that only text has
	const char *heading; // for text; NULL to leave the column out there
	// If it is not 0, the column gives way to names in a narrow terminal. The highest goes
	// first, and equal ones go together.
	uint8_t spare_rank;
	bool is_rigid; // its text, such as an identity, is never shortened or wrapped
};

struct report_table {
	const char *key;   // of its array in JSON
	const char *title; // for text, or NULL
	const struct report_column *columns;
	size_t column_count;
	// CSV holds one table: the first that is not secondary, or else the fields.
	bool secondary;
};

struct report;

MUST_USE struct symfold_error *report_create(struct output *output, enum report_format format,
					     struct report **out);
MUST_USE struct symfold_error *report_finish(struct report *report);
void report_destroy(struct report *report);
DEFINE_SCOPED(report_destroy, struct report)

enum report_format report_format(const struct report *report);
// The columns that text keeps to, or 0 for no limit.
size_t report_width(const struct report *report);
// For nested values: the writer, inside the report's object or its open table.
// NULL unless the format is JSON.
struct json *report_json(struct report *report);
// The remembered failure, for long loops that should stop early.
MUST_USE struct symfold_error *report_check(const struct report *report);

// As for a column, `key` or `label` may be NULL. Text leaves null fields out.
void report_field(struct report *report, const char *key, const char *label, struct value value);
// A line that only text has. Not inside a table.
PRINTF_LIKE(2) void report_line(struct report *report, const char *format, ...);
void report_built_line(struct report *report, const char *label, const struct buffer *text);
void report_blank_line(struct report *report);

// The columns must outlive the table. Text leaves out a table with no rows.
void report_begin_table(struct report *report, struct report_table table);
// One value for each column.
void report_row(struct report *report, const struct value *values);
// The same in two steps, for a row that has nested values in JSON. Gives report_json().
struct json *report_begin_row(struct report *report, const struct value *values);
void report_end_row(struct report *report);
void report_end_table(struct report *report);

#define REPORT_COLUMNS(array) .columns = (array), .column_count = ARRAY_LENGTH(array)
#define REPORT_ROW(report, ...) report_row((report), (const struct value[]){__VA_ARGS__})

#endif
