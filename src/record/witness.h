// Tells a signal that was sent to the recorder alone from one that went to its whole process
// group, as Ctrl-C does. The first kind must be passed on to the command. The second must not,
// since many programs take a second Ctrl-C as the order to skip their cleaning up.
//
// A signal does not say how it was addressed, so an idle process in the group is asked whether
// it got the signal too.
#ifndef SYMFOLD_RECORD_WITNESS_H
#define SYMFOLD_RECORD_WITNESS_H

#include "base/error.h"

// Zeroed, there is none.
struct witness {
	pid_t pid;
	int fd;
};

// Call it with the signals blocked, and before there are other threads.
MUST_USE struct symfold_error *witness_start(struct witness *witness);
void witness_deinit(struct witness *witness);
bool witness_got_signal(const struct witness *witness, int number);

#endif
