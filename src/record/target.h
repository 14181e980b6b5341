// What is recorded: a command that the recorder starts, or a process that runs already. A thread
// watches it, and says when the recording is over.
//
// A command keeps the recorder's terminal, process group, descriptors, limits and signal settings,
// and gets each signal once. The recorder never ends before it, since the shell would then take
// the terminal back. After Ctrl-C, a command has a moment to end while it is still recorded; one
// that goes on is no longer recorded, but still waited for.
#ifndef SYMFOLD_RECORD_TARGET_H
#define SYMFOLD_RECORD_TARGET_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "record/witness.h"

struct target {
	pid_t pid;
	int stop_fd; // readable once the recording should stop
	// Known after target_wait(), for a command.
	int wait_status;
	struct rusage usage;
	int ending_signal; // the last that asked the recorder to end, or 0
	atomic_bool has_ended;

	// Private.
	bool is_command, is_watched, has_signals;
	int64_t duration_ns;
	int signal_fd, process_fd, gate_fd;
	sigset_t earlier_mask;
	struct witness witness;
	pthread_t watcher;
};

#define TARGET_INITIALIZER                                                                         \
	{                                                                                          \
		.stop_fd = -1, .signal_fd = -1, .process_fd = -1, .gate_fd = -1                    \
	}

// Call one of these before there are other threads. They block the signals that end a recording,
// so other threads, and the indexers that those start, are not disturbed by them.

// Makes the command's process, which waits for target_release(). `command` ends with NULL.
MUST_USE struct symfold_error *target_prepare_command(struct target *target, char *const *command,
						      bool sets_runtimes);
// `duration_ns` counts from target_watch(); 0 is no limit.
MUST_USE struct symfold_error *target_prepare_process(struct target *target, pid_t pid,
						      int64_t duration_ns);

// Lets the command start. Gives 0 if it did, and otherwise the errno.
int target_release(struct target *target);
MUST_USE struct symfold_error *target_watch(struct target *target);
// Makes `stop_fd` readable.
void target_stop_recording(const struct target *target);
// Ends the watching, once a command has ended. One that was never released does not run.
void target_wait(struct target *target);
// Also lets signals through again.
void target_deinit(struct target *target);

#endif
