// Collects functions, inlined calls, lines and plain symbols, in any order, and
// writes them as an index. Ranges are half-open; empty ones are ignored.
//
// A look-up takes the deepest scope at the address, or else a symbol. A line row
// gives the innermost frame's line, and each scope's call site that of its parent.
#ifndef SYMFOLD_SYMBOLS_INDEX_BUILDER_H
#define SYMFOLD_SYMBOLS_INDEX_BUILDER_H

#include "symbols/index/details.h"
#include "symbols/index/intervals.h"
#include "symbols/index/source_record.h"

struct index_builder;

// Sorted addresses. With NULL `items`, every address is wanted.
struct wanted_addresses {
	const uint64_t *items;
	size_t count;
	bool are_blocks; // each starts INDEX_BLOCK_BYTES that are all wanted
};

// The position of the first that wants `address` or a later one, or the count.
size_t wanted_addresses_next(struct wanted_addresses wanted, uint64_t address);

// A function, or a call inlined into `parent`. Strings are ids from
// index_builder_string(), and 0 is the empty string.
struct index_scope {
	uint32_t parent; // NO_ID for a function
	uint32_t name;
	uint32_t call_file, call_line; // where `parent` makes the call
};

// Names the code that no function covers. Of symbols that overlap, a sized one
// wins, then the one that starts last, then the highest rank, then the first added.
struct index_symbol {
	struct bytes name;
	uint64_t start;
	uint64_t size;	// if 0, it reaches to the next symbol or to `limit`
	uint64_t limit; // the end of its section; 0 for none
	uint32_t rank;
	bool ambiguous;
};

// Borrows `wanted`. Whatever covers no wanted address is dropped.
MUST_USE struct symfold_error *index_builder_create(struct wanted_addresses wanted,
						    struct index_builder **out);
void index_builder_destroy(struct index_builder *builder);
DEFINE_SCOPED(index_builder_destroy, struct index_builder)

struct wanted_addresses index_builder_wanted(const struct index_builder *builder);
// Whether a wanted address is in the range: ask before costly reading.
bool index_builder_wants(const struct index_builder *builder, uint64_t start, uint64_t end);
bool index_builder_wants_any(const struct index_builder *builder, const intervals *ranges);
// Copies `text`. Equal strings share an id.
MUST_USE struct symfold_error *index_builder_string(struct index_builder *builder,
						    struct bytes text, uint32_t *out);
// Equal scopes share an id.
MUST_USE struct symfold_error *index_builder_scope(struct index_builder *builder,
						   struct index_scope scope, uint32_t *out);
// A scope may have many ranges. An inlined call counts only within its function's.
// Of functions that overlap, the one that starts last wins. Of those that start
// together, the first added wins and is marked ambiguous: the code was folded.
MUST_USE struct symfold_error *index_builder_add_range(struct index_builder *builder,
						       uint32_t scope, uint64_t start,
						       uint64_t end);
// Of rows that overlap, the first added wins.
MUST_USE struct symfold_error *index_builder_add_line(struct index_builder *builder, uint64_t start,
						      uint64_t end, uint32_t file, uint32_t line);
// All of the above for one range, for formats that give each frame's own line.
// `frames` are innermost first, as a look-up will return them.
MUST_USE struct symfold_error *index_builder_add_frames(struct index_builder *builder,
							uint64_t start, uint64_t end,
							const struct source_frame *frames,
							size_t count);
// Add unsized symbols whether wanted or not, since each ends the one before. A
// symbol with an empty name does only that.
MUST_USE struct symfold_error *index_builder_add_symbol(struct index_builder *builder,
							const struct index_symbol *symbol);
// Copies `record`. Records of one path add to each other, or conflict if their checksums differ.
MUST_USE struct symfold_error *index_builder_add_source(struct index_builder *builder,
							const struct source_record *record);
// Says that a range is the code of one function, or a part of it, without naming it.
MUST_USE struct symfold_error *index_builder_add_bounds(struct index_builder *builder,
							uint64_t start, uint64_t end,
							uint64_t function_start);

// These let threads share the work. Each fills a builder that wants what `builder` does, with
// strings, scopes, lines and sources.
MUST_USE struct symfold_error *index_builder_create_like(const struct index_builder *builder,
							 struct index_builder **out);
// Does some of the sorting ahead, on that thread. Nothing may be added afterwards.
MUST_USE struct symfold_error *index_builder_presort(struct index_builder *part);
// Adds all that as if it had been added to `builder`, and lists the new id of each of its scopes.
MUST_USE struct symfold_error *index_builder_merge(struct index_builder *builder,
						   const struct index_builder *part,
						   u32_vector *scopes_out);

// The rest of these calls are for a detailed index (details.h). Make it one before adding anything.
void index_builder_make_detailed(struct index_builder *builder);
bool index_builder_is_detailed(const struct index_builder *builder);

// It has no padding, so that equal ones have equal bytes.
struct scope_detail {
	uint64_t start;
	uint32_t start_file, start_line;
	uint32_t call_column, call_discriminator;
	uint64_t flags; // of enum scope_flag
};

// Like index_builder_scope(). Any other index ignores `detail`.
MUST_USE struct symfold_error *index_builder_detailed_scope(struct index_builder *builder,
							    struct index_scope scope,
							    const struct scope_detail *detail,
							    uint32_t *out);
// Call it with the ranges of index_builder_add_line(), in the same order.
MUST_USE struct symfold_error *index_builder_add_column(struct index_builder *builder,
							uint64_t start, uint64_t end,
							uint32_t column, uint32_t discriminator);
// In the order of the file's table.
MUST_USE struct symfold_error *index_builder_add_table_symbol(struct index_builder *builder,
							      enum symbol_table_kind table,
							      const struct table_symbol *symbol);

// Lets index_builder_finish() use threads, as for workers_count().
void index_builder_set_jobs(struct index_builder *builder, unsigned jobs);
// Writes the index into the empty `out`, for index_open() or a file.
// Afterwards the builder can only be destroyed.
MUST_USE struct symfold_error *index_builder_finish(struct index_builder *builder,
						    const struct index_info *info,
						    struct buffer *out);

#endif
