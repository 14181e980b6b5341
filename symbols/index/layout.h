// The bytes of an index, shared by its writer and its reader. See docs/reference/index-format.md.
#ifndef SYMFOLD_SYMBOLS_INDEX_LAYOUT_H
#define SYMFOLD_SYMBOLS_INDEX_LAYOUT_H

#include "base/hash.h"

#define INDEX_MAGIC "SYMFOLDX"

enum {
	INDEX_VERSION_AT = 8,
	INDEX_CHECKSUM_AT = 16,
	INDEX_DIRECTORY_AT = 24,
	INDEX_ALIGNMENT = 8,

	INDEX_MOST_COLUMNS = 8,

	// path, checksum's kind, checksum, embedded text, URL, build directory
	INDEX_SOURCE_BYTES = 24,

	// start, declaration's file and line, call's column and discriminator, flags
	INDEX_SCOPE_DETAIL_BYTES = 28,
};

// The columns of the tables. One that is searched has an address first.
enum { SPAN_SCOPE = 1, SPAN_COLUMNS };
enum { LINE_FILE = 1, LINE_NUMBER, LINE_COLUMNS };
enum { SCOPE_PARENT, SCOPE_NAME, SCOPE_CALL_FILE, SCOPE_CALL_LINE, SCOPE_COLUMNS };
enum { BOUND_START = 1, BOUND_COLUMNS };
enum { BLOCK_COLUMNS = 1 };
enum { COLUMN_NUMBER = 1, COLUMN_DISCRIMINATOR, COLUMN_COLUMNS };
enum { SYMBOL_END = 1, SYMBOL_NAME, SYMBOL_FILE, SYMBOL_FLAGS, SYMBOL_COLUMNS };

// What a table's section starts with.
struct table_header {
	uint64_t base;
	uint8_t widths[INDEX_MOST_COLUMNS];
};

enum index_section {
	INDEX_INFO,
	INDEX_SPANS,
	INDEX_LINES,
	INDEX_SCOPES,
	INDEX_STRINGS,
	INDEX_UNWIND,
	// Version 1 ends here.
	INDEX_BOUNDS,
	INDEX_SOURCES,
	INDEX_BLOCKS,
	// Only a detailed index has anything in the rest.
	INDEX_COLUMNS,
	INDEX_SCOPE_DETAILS,
	INDEX_SYMBOLS,
	INDEX_EXPORTS,
	INDEX_SECTION_COUNT,
};

enum {
	INDEX_PARTIAL = 1,
	INDEX_LACKS_FILES = 2,
	INDEX_OFFSETS_KNOWN = 4,
	INDEX_DETAILED = 8,
	INDEX_TEXT_REMOVED = 16,
};
enum { INDEX_SYMBOL_SIZED = 1, INDEX_SYMBOL_DATA = 2 };
// The upper half of the flags.
enum { INDEX_REVISION_SHIFT = 16 };

// The builder sets it in a span's scope. In the index it is the top bit of that column.
#define INDEX_AMBIGUOUS (UINT32_C(1) << 31)

// The wider hash is the one that uses AVX2, and every warm run computes it.
static inline uint64_t index_checksum(struct bytes index)
{
	struct bytes rest = bytes_skip(index, INDEX_DIRECTORY_AT);
	return load_le64(index.data + INDEX_VERSION_AT) == 1 ? hash_bytes(rest, 0)
							     : hash_bytes128(rest, 0).low;
}

#endif
