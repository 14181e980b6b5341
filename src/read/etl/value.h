// One value of a payload, as text.
#ifndef SYMFOLD_READ_ETL_VALUE_H
#define SYMFOLD_READ_ETL_VALUE_H

#include "base/cursor.h"
#include "read/etl/schema.h"

// For a string that ends at its NUL, or binary data that gives its own size.
#define ETL_NO_LENGTH UINT64_MAX

// FIELD_TEXT, FIELD_NUMBER or FIELD_ADDRESS, for a value that gave `text`.
int etl_value_form(enum etl_type type, const char *text);
// Reads a value and appends its text. Returns it if it is a whole number, else
// 0. A short value or an unknown type fails the cursor.
uint64_t etl_value_append(struct buffer *out, struct cursor *cursor, enum etl_type type,
			  uint64_t length, unsigned pointer_size);
// Reads a TYPE_USER and gives its SID, which may be empty.
struct bytes etl_value_read_user(struct cursor *cursor, unsigned pointer_size);

#endif
