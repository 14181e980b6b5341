// The layout of a payload, wherever it was learned, and decoding by it.
#ifndef SYMFOLD_READ_ETL_SCHEMA_H
#define SYMFOLD_READ_ETL_SCHEMA_H

#include "base/arena.h"
#include "read/field_list.h"

// Up to TYPE_COUNTED_BINARY these are Windows' own numbers.
enum etl_type {
	TYPE_UNKNOWN,
	TYPE_UTF16,
	TYPE_TEXT,
	TYPE_I8,
	TYPE_U8,
	TYPE_I16,
	TYPE_U16,
	TYPE_I32,
	TYPE_U32,
	TYPE_I64,
	TYPE_U64,
	TYPE_FLOAT,
	TYPE_DOUBLE,
	TYPE_BOOL32,
	TYPE_BINARY,
	TYPE_GUID,
	TYPE_POINTER,
	TYPE_FILETIME,
	TYPE_SYSTEMTIME,
	TYPE_SID,
	TYPE_HEX32,
	TYPE_HEX64,
	TYPE_COUNTED_UTF16,
	TYPE_COUNTED_TEXT,
	TYPE_STRUCT,
	TYPE_COUNTED_BINARY,
	TYPE_SIZE, // a number as wide as a pointer
	TYPE_BOOL8,
	TYPE_CHAR8,
	TYPE_CHAR16,
	TYPE_USER, // a SID after a token's header
	TYPE_PORT,
	TYPE_IPV4,
	TYPE_IPV6,
};

// How many elements an array has, or how long a value is.
struct extent {
	enum { EXTENT_NONE, EXTENT_FIXED, EXTENT_PREFIXED, EXTENT_IN_FIELD, EXTENT_TO_END } kind;
	uint16_t value; // the number, or the index of the field that holds it
};

struct schema_field {
	const char *name; // empty: not shown
	enum etl_type type;
	struct extent count, length;
	uint16_t members; // of a struct; they follow it, each with its own members
};

enum { SCHEMA_MOST_FIELDS = 512 };

typedef VECTOR(struct schema_field) schema_field_vector;

struct schema {
	const struct schema_field *fields;
	size_t field_count;
};

// Copies `fields` into `arena`.
MUST_USE struct symfold_error *schema_keep(struct arena *arena, const schema_field_vector *fields,
					   struct schema *out);
// Adds the fields of `payload`. What the schema does not explain is added as hex.
void schema_decode(const struct schema *schema, struct bytes payload, unsigned pointer_size,
		   struct field_list *out);

#endif
