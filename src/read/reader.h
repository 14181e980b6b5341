// A trace format: its own folder, and one row in reader.c.
#ifndef SYMFOLD_READ_READER_H
#define SYMFOLD_READ_READER_H

#include "base/input.h"
#include "model/event.h"
#include "model/trace.h"

// How much of a stream a probe sees, unless the stream is shorter.
enum { READER_HEAD_BYTES = 64 << 10 };

struct reading {
	// Unwrapped and unconsumed. There are several only for a reader with
	// `same_recording`, and for a directory: `data` first, then each `data.N`.
	struct input *const *inputs;
	size_t input_count;
	struct trace *trace;
	struct event_sink *sink;
	unsigned jobs;	    // threads that the reader may use; 0 is one for each CPU
	bool ignores_lines; // no source line will be shown, so stacks need not differ by them
};

struct reader {
	const char *name; // for --input-format, and `format` in `info`
	// True only on positive evidence, since a misread file is worse than a refused one.
	bool (*probe)(struct bytes head);
	// Optional: for text that fails the probe but is close, why, and what to do; else NULL.
	const char *(*near_miss)(struct bytes head);
	// Optional: whether two files, by their heads, are parts to be merged by time.
	bool (*same_recording)(struct bytes head, struct bytes other_head);
	// Fails only if nothing can be trusted. A cut or a damaged part is reported
	// through the trace, and the rest is delivered. The caller adds the file's
	// name to errors, and reports any input_fault(). Facts that consumers need
	// for an event (architecture, host, identities) are set before it is delivered.
	struct symfold_error *(*read)(const struct reading *reading);
	bool is_text;		   // so it may start with stray lines
	bool is_irreplaceable;	   // only a recorder writes it, so no output may take its place
	bool gives_sums;	   // nothing is derived: `alloc` or `wall` means its own samples
	bool measures_waits;	   // even so, what follows from waits is derived
	bool names_processes_late; // perhaps only at the trace's end
};

// For a format from which no collections, allocations or compilations are read.
extern const struct runtime_advice reader_no_runtime_events;

// NULL if no format matches.
const struct reader *reader_detect(struct bytes head);
// What some reader says of a head that no probe accepts, or NULL.
const char *reader_near_miss(struct bytes head);
// Whether `a` has the stricter probe.
bool reader_precedes(const struct reader *a, const struct reader *b);
// An unknown name is ERROR_USAGE, with the known ones in its message.
MUST_USE struct symfold_error *reader_find(const char *name, const struct reader **out);
// Warns that `count` bytes follow the end of `what`, such as "the trace", if any do.
void reader_report_stray_bytes(struct trace *trace, const char *what, uint64_t count);

#endif
