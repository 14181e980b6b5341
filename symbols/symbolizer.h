// From a trace's modules to their symbols: finds each module's file, gets its
// index, and says why when there is none. One symbolizer serves all the traces
// of a run, so a module that they share is loaded once. Not thread-safe.
#ifndef SYMFOLD_SYMBOLS_SYMBOLIZER_H
#define SYMFOLD_SYMBOLS_SYMBOLIZER_H

#include "model/trace.h"
#include "symbols/find/options.h"
#include "symbols/find/recording_date.h"
#include "symbols/jit/jit_file.h"
#include "symbols/load/module_code.h"
#include "symbols/load/request.h"

struct index_info;
struct source_request;
struct symbolizer;

MUST_USE struct symfold_error *symbolizer_create(const struct symbol_options *options,
						 struct monitor *monitor, struct symbolizer **out);
void symbolizer_destroy(struct symbolizer *symbolizer);
DEFINE_SCOPED(symbolizer_destroy, struct symbolizer)

// Answers every request, downloading and indexing in parallel. A missing or
// damaged file is an answer, not an error.
MUST_USE struct symfold_error *symbolizer_load(struct symbolizer *symbolizer,
					       const struct trace *trace,
					       struct symbol_request *requests, size_t count);

// Like symbolizer_load(), but a `path` that is no symbol file is an error.
MUST_USE struct symfold_error *symbolizer_load_standalone(struct symbolizer *symbolizer,
							  struct standalone_request *requests,
							  size_t count);
// Copies one symbol file into the cache, and gives the identity of its module, whose
// name lives as long as the symbolizer. ERROR_UNSUPPORTED if it is no symbol file.
MUST_USE struct symfold_error *symbolizer_store_file(struct symbolizer *symbolizer,
						     const char *path, struct identity *out,
						     bool *is_binary_out);

// For a recorder, which saw the file that ran where the trace has no build id: notes in the
// manifest of a trace that has been read that the module is the cache's file of this identity.
MUST_USE struct symfold_error *symbolizer_vouch(struct symbolizer *symbolizer,
						const struct trace *trace,
						const struct module *module,
						const struct identity *id, uint64_t code_digest);

// Answers requests for source files. One that is missing or refused is an answer, not an error.
MUST_USE struct symfold_error *symbolizer_find_sources(struct symbolizer *symbolizer,
						       struct source_request *requests,
						       size_t count);

typedef VECTOR(struct identity) identity_list;

// Appends the identity of each module, helper file and trace that it has dealt with. Their
// names live as long as the symbolizer.
MUST_USE struct symfold_error *symbolizer_list_needs(const struct symbolizer *symbolizer,
						     identity_list *out);

// Where the last change of the module's own file lies relative to a time of the trace. It is
// unknown unless that file is still at its path. Unlike the others, any thread may call this.
enum date_order symbolizer_date_of_change(struct symbolizer *symbolizer, const struct trace *trace,
					  const struct module *module, int64_t time_ns);

// For unwinding, on first need and whatever `fetch_percent` says: the module's segments and
// unwind rules. NULL if its binary is nowhere to be had. They live as long as the symbolizer.
MUST_USE struct symfold_error *symbolizer_load_unwind_rules(struct symbolizer *symbolizer,
							    const struct trace *trace,
							    uint32_t module,
							    const struct index_info **out);

// Finds the binary of a module whose request wanted its code. See module_code_open().
MUST_USE struct symfold_error *symbolizer_open_code(struct symbolizer *symbolizer,
						    const struct code_origin *origin,
						    struct module_code **out);

// Looks for a process's perf map or jitdump, in the order of docs/reference/jit-code.md. A missing
// or damaged file is an answer, not an error. `out` must be zeroed, and its content released.
MUST_USE struct symfold_error *symbolizer_find_jit_file(struct symbolizer *symbolizer,
							const struct trace *trace,
							const struct jit_query *query,
							struct jit_file *out);
// A jitdump is needed before the trace shows when its process ended. So once the whole trace
// has been read, this judges a file that was found again, and takes away its source if it is
// refused. With the `store` option, one that stands goes into the cache.
MUST_USE struct symfold_error *symbolizer_confirm_jit_file(struct symbolizer *symbolizer,
							   const struct trace *trace,
							   const struct jit_query *query,
							   struct jit_file *file);

#endif
