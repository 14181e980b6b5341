// A request for one module's symbols, and its answer.
#ifndef SYMFOLD_SYMBOLS_LOAD_REQUEST_H
#define SYMFOLD_SYMBOLS_LOAD_REQUEST_H

#include "model/module.h"
#include "symbols/index/details.h"

// One module's symbols, as one trace mapped it. They live as long as the symbolizer.
struct module_symbols;

struct symbol_request {
	uint32_t module;	 // id in the trace
	const uint64_t *offsets; // all that will be looked up: sorted and distinct
	size_t offset_count;
	double stack_percent; // the share of the weight whose stacks pass through it
	bool wants_code;

	// The answer. Its strings live as long as the symbolizer.
	const struct module_symbols *symbols; // or NULL
	struct identity id;		      // that of the file which ran, if it is known
	const char *source;		      // the file used, or NULL
	enum evidence evidence;		      // for `source`
	const char *reason;		      // why some or all names are missing, or NULL
	enum reason_code reason_code;
	const char *advice;		// what the user can do, or NULL
	const struct code_origin *code; // if it was wanted, and there are symbols
	const char *const *tried;	// each place looked in, with what was found there
	size_t tried_count;
	bool unverified;   // the trace has no identity to check the file against
	bool exports_only; // names come from a PE's exports
};

// A module of no trace. Its offsets are addresses as in index/index.h, in any order.
struct standalone_request {
	const char *path; // a symbol file of any kind; or NULL, with `request.id` set
	// With an identity: where the binary lay, which is tried under the roots. May be NULL.
	const char *recorded_path;
	bool wants_details; // see index/details.h; without its files, a module may still lack them
	struct symbol_request request;
};

// Replaces `frames` with those at one of the request's offsets; none if it has no name.
MUST_USE struct symfold_error *module_symbols_lookup(const struct module_symbols *symbols,
						     uint64_t offset, source_frames *frames);
// These two are for a module of no trace.
MUST_USE struct symfold_error *module_symbols_lookup_details(const struct module_symbols *symbols,
							     uint64_t address,
							     struct detailed_frames *out);
const struct index *module_symbols_index(const struct module_symbols *symbols);
// For an offset without a name: the start of its function, as an address of the module's own.
// 0 if no unwind table gives that function's bounds.
uint64_t module_symbols_function_start(const struct module_symbols *symbols, uint64_t offset);

#endif
