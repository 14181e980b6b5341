// Records a command or a running process into perf.data, with call chains and build ids.
//
//	kernel -> rings -> drainer -> backlog -> transcriber -> chains -> file_writer
//
// Three threads take part. The drainer only copies, so that the rings never wait for anything
// slow. The caller's thread sorts, unwinds and writes. The third watches the target and its
// signals.
#ifndef SYMFOLD_RECORD_RECORDER_H
#define SYMFOLD_RECORD_RECORDER_H

#include "record/event_set.h"
#include "symbols/symbolizer.h"

// Strings are borrowed.
struct record_options {
	const char *path;
	char *const *command; // ends with NULL; empty to attach
	pid_t pid;
	int64_t duration_ns; // with `pid`; 0 is until it ends
	struct event_wishes events;
	bool leaves_environment; // runtimes are not asked to list their code
	const struct symbol_options *symbols;
};

struct record_outcome {
	uint64_t sample_count, file_bytes;
	// As a shell gives it: 128 more than the signal that killed the command, and 127 or 126 if
	// it could not start.
	int exit_status;
	int fatal_signal;  // that killed the command, or 0
	int ending_signal; // that asked the recorder to end, or 0
	// The share of the command's CPU time that it spent in a kernel which may not be sampled.
	double hidden_kernel_share;
};

// What is left to do once a recording has been made.
struct recording;

// Call it before there are other threads. A command has ended when it returns, and `outcome` has
// its status even after a failure. `out` is then set too, unless memory ran out.
MUST_USE struct symfold_error *record(const struct record_options *options, struct monitor *monitor,
				      struct record_outcome *outcome, struct recording **out);
// Tells the symbolizer, for the file that has just been read as `trace`, which binaries ran where
// there is no build id to say so.
MUST_USE struct symfold_error *recording_vouch(struct recording *recording,
					       const struct trace *trace,
					       struct symbolizer *symbolizer);
// Says that the names of JIT code are in the cache, so that the runtimes' files may go.
void recording_note_names_kept(struct recording *recording);
// Removes what the runtimes have left behind.
void recording_destroy(struct recording *recording);
DEFINE_SCOPED(recording_destroy, struct recording)

#endif
