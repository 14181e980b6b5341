// The fields that a self-describing event's metadata declares, and the decoding
// of payloads by them.
#ifndef SYMFOLD_READ_NETTRACE_FIELD_TYPES_H
#define SYMFOLD_READ_NETTRACE_FIELD_TYPES_H

#include "base/cursor.h"
#include "base/string_pool.h"
#include "read/field_list.h"

enum type_code {
	TYPE_OBJECT = 1,
	TYPE_BOOLEAN = 3,
	TYPE_UTF16_UNIT,
	TYPE_INT8,
	TYPE_UINT8,
	TYPE_INT16,
	TYPE_UINT16,
	TYPE_INT32,
	TYPE_UINT32,
	TYPE_INT64,
	TYPE_UINT64,
	TYPE_FLOAT,
	TYPE_DOUBLE,
	TYPE_DECIMAL,
	TYPE_DATE,
	TYPE_GUID,
	TYPE_STRING,
	TYPE_ARRAY,
	TYPE_VARINT,
	TYPE_VARUINT,
	TYPE_FIXED_ARRAY,
	TYPE_UTF8_UNIT,
	TYPE_RELATIVE_ARRAY,
	TYPE_ABSOLUTE_ARRAY,
	TYPE_BOOLEAN8,
};

// A tree in preorder: an object's fields, or an array's element, follow it.
struct field_type {
	uint32_t name; // in `field_types.names`
	uint32_t code;
	uint32_t length; // TYPE_FIXED_ARRAY
	uint32_t end;	 // the index after its last descendant
};

// A zeroed table is empty.
struct field_types {
	VECTOR(struct field_type) types;
	struct string_pool names;
	struct buffer scratch;
};

enum field_syntax {
	SYNTAX_VERSION_3,
	SYNTAX_VERSION_5, // in a metadata tag; adds arrays
	SYNTAX_VERSION_6,
};

void field_types_deinit(struct field_types *types);
// Reads a list of fields as one object, and gives its index. If the list is
// unreadable, that is NO_ID and the cursor has failed.
MUST_USE struct symfold_error *field_types_parse(struct field_types *types, struct cursor *cursor,
						 enum field_syntax syntax, uint32_t *out);
// Fills `fields`, naming nested ones `outer.inner`. A payload that does not fit
// its description is given as hex.
void field_types_decode(const struct field_types *types, uint32_t object, unsigned stream_version,
			struct bytes payload, struct field_list *fields);

#endif
