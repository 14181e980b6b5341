// Reads many small traces at once, one on each core, and finishes them one by one in the order
// given. A small trace has too little work to share out, so only this makes use of the cores.
//
// Reading ahead is only an attempt. If it fails for any reason, or the path is not one small
// file with one whole recording, that path is read in its turn on the caller's thread. So results,
// messages and errors are those of reading each trace after the other.
#ifndef SYMFOLD_PIPELINE_READ_AHEAD_H
#define SYMFOLD_PIPELINE_READ_AHEAD_H

#include "read/source.h"

struct read_ahead {
	const trace_paths *paths;
	const char *format; // as for source_visit_all()
	unsigned jobs;
	struct monitor *monitor;
	void *context;

	// Reads and finishes a source in its turn.
	source_visitor *visit;
	// The same in two steps. `read` runs on any thread, beside other calls, and may set
	// `*state_out` even if it fails. `finish` runs on the caller's thread.
	struct symfold_error *(*read)(void *context, struct source *source, unsigned jobs,
				      void **state_out);
	struct symfold_error *(*finish)(void *context, void *state);
	void (*destroy)(void *state);
};

MUST_USE struct symfold_error *read_ahead_run(const struct read_ahead *plan);

#endif
