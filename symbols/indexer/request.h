// How to ask symfold-indexer for the index of a module.
//
// Start it with no arguments, with an encoded request as standard input, and with
// the request's descriptors open under the same numbers. It writes
// the index to standard output and exits with 0, or writes the cause as one line
// to standard error and exits with 1. Damaged DWARF is no failure: the index then
// has the symbol table's names, and a warning. If the indexer dies instead, ask
// again with `skip_dwarf`. The caller sets the limits on memory and time.
#ifndef SYMFOLD_SYMBOLS_INDEXER_REQUEST_H
#define SYMFOLD_SYMBOLS_INDEXER_REQUEST_H

#include "base/arena.h"
#include "symbols/formats.h"

#define INDEXER_PROGRAM "symfold-indexer"

struct request_file {
	int fd;		  // 0 where there is no such file
	const char *path; // only for finding the files beside it; may be NULL
	// If it is known, a file with another is refused: it changed since it was examined.
	struct identity id;
};

struct indexer_request {
	const struct symbol_format *format; // of the file that gives the names
	struct request_file files[FILE_ROLE_COUNT];
	const char *const *sysroots; // for split DWARF
	size_t sysroot_count;
	// For index_info.
	struct identity id;
	const char *source;
	// Virtual addresses: see segment_table_address(). Zeroed for a whole index.
	struct wanted_addresses wanted;
	unsigned jobs;	   // as for workers_count()
	bool unwind_rules; // fill index_info's unwind_table, and name nothing
	bool details;	   // see index/details.h
	bool skip_dwarf;   // use only symbol tables
	// In place of an index, write one byte: whether the FILE_DEBUG file has source text.
	bool find_source_text;
};

// Check `out` with buffer_check().
void indexer_request_encode(const struct indexer_request *request, struct buffer *out);
// The result borrows `data` and `arena`. Its strings are never NULL.
MUST_USE struct symfold_error *indexer_request_decode(struct bytes data, struct arena *arena,
						      struct indexer_request *out);

#endif
