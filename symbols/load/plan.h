// The ways to load modules. All call the same finders and the same steps of indexing.
#ifndef SYMFOLD_SYMBOLS_LOAD_PLAN_H
#define SYMFOLD_SYMBOLS_LOAD_PLAN_H

#include "symbols/jit/jit_file.h"
#include "symbols/load/module_load.h"

struct load_plan {
	// These set the index of loads whose identity is known, if they can.
	struct symfold_error *(*load_names)(load_list *loads);
	struct symfold_error *(*load_unwind_rules)(load_list *loads);

	// The rest may be NULL. They are told of each trace, of what is decided about each of
	// its modules, and of each of its perf maps and jitdumps.
	struct symfold_error *(*see_trace)(struct search_context *context);
	struct symfold_error *(*see_identity)(struct search *search);
	struct symfold_error *(*see_jit_file)(struct search_context *context,
					      const struct jit_query *query,
					      const struct jit_file *file);
};

// For reading a trace: as little work as gives its names. Large files are indexed a
// piece at a time (pieces.h). For other files, a first run indexes only the wanted addresses, which
// suits someone who edits and rebuilds. Their whole index costs little more, and is built and
// stored once an identity returns, and again when a richer source appears.
extern const struct load_plan plain_plan;
// For `fetch` and `cache add`: stores every file, its whole index and the trace's manifest, and
// fails if it cannot.
extern const struct load_plan fetch_plan;
// For `record`, whose user waits for the hottest functions: stores the same files and manifest,
// but of a large file indexes only the pieces that are wanted.
extern const struct load_plan record_plan;

#endif
