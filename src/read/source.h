// From what the user named to recordings that a reader can take: opens wrappers,
// zips and perf's directories, tells formats, and gathers the parts of one recording.
#ifndef SYMFOLD_READ_SOURCE_H
#define SYMFOLD_READ_SOURCE_H

#include "read/reader.h"

typedef VECTOR(const char *) trace_paths;

struct source {
	const struct reader *reader;
	VECTOR(struct input *) inputs;
	struct trace *trace;
	bool ignores_lines; // a visitor may set it, for `struct reading`
};

// For a visitor that has taken a source and left a zeroed one. A member of a zip cannot be taken.
void source_deinit(struct source *source);

typedef struct symfold_error *source_visitor(void *context, struct source *source);

// Calls `visit` for each recording in turn. `format` is a reader's name, or NULL
// to tell it from the content. Errors name their file.
MUST_USE struct symfold_error *source_visit_all(const trace_paths *paths, const char *format,
						struct monitor *monitor, source_visitor *visit,
						void *context);

// Delivers the events. A sink's ERROR_STOP ends that without an error.
MUST_USE struct symfold_error *source_read(struct source *source, struct event_sink *sink,
					   unsigned jobs);
// Delivers them for a scratch `trace`, and leaves the source unread.
MUST_USE struct symfold_error *source_preview(struct source *source, struct trace *trace,
					      struct event_sink *sink, unsigned jobs);

#endif
