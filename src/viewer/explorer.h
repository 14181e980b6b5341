// What the routes answer from: the loaded traces, and the views last made of
// them. It serves one thread at a time.
#ifndef SYMFOLD_VIEWER_EXPLORER_H
#define SYMFOLD_VIEWER_EXPLORER_H

#include "query/comparison.h"
#include "query/thread_log.h"
#include "viewer/loads.h"

// The page asks for a view with and without its time range, and with and without its thread.
enum { EXPLORER_KEPT_VIEWS = 4 };

// The runs of a diff.
enum { BASE_RUN, TRACE_RUN };

struct side_view {
	const struct load *load;
	uint32_t event; // in its profile
	struct view *view;
	struct messages messages;
};

// All that one choice of samples and filters gives.
struct exploration {
	struct buffer key;
	struct side_view trace, base; // the base is zeroed unless this is a diff
	struct view *view;	      // the trace's, or the diff
	// For each of its names, that of the one module that has it; NO_ID for none or several.
	uint32_t *module_of_name;
	struct stack_list *lists[2];   // plain and inverted; made on first use
	struct thread_log *thread_log; // of the trace's view; made on first use
	// In a diff: the tests for functions, and for the nodes of each of the lists.
	struct row_test function_test, node_tests[2];
};

// Set `trace`, `fixed_options` and, for a diff, `base`; zero the rest.
struct explorer {
	struct loads trace, base;
	// Those of the command line that no request can change.
	given_options fixed_options;
	struct exploration *recent[EXPLORER_KEPT_VIEWS]; // the latest first
};

void explorer_deinit(struct explorer *explorer);

static inline bool explorer_is_diff(const struct explorer *explorer)
{
	return explorer->base.paths.count;
}

// The result is valid until the next call.
MUST_USE struct symfold_error *explorer_get(struct explorer *explorer,
					    const struct request *request, struct monitor *monitor,
					    struct exploration **out);
MUST_USE struct symfold_error *exploration_list(struct exploration *exploration, bool invert,
						struct monitor *monitor,
						const struct stack_list **out);
MUST_USE struct symfold_error *exploration_thread_log(struct exploration *exploration,
						      const struct thread_log **out);
// For each frame of a side's view, whether the exploration's view shows it under this name. The
// caller frees the array.
MUST_USE struct symfold_error *exploration_find_frames(const struct exploration *exploration,
						       unsigned run, struct bytes name, bool **out);

#endif
