// Ends a run on Ctrl-C, SIGTERM and SIGHUP: promptly, and by that signal, so that a
// shell's loop stops too.
#ifndef SYMFOLD_CLI_SIGNALS_H
#define SYMFOLD_CLI_SIGNALS_H

#include "base/monitor.h"

// These signals then cancel `monitor`, which lets the run remove its temporary files.
// A run that does not end at once, as when its reader has paused, is ended anyway.
void signals_catch(struct monitor *monitor);
// For a server, whose normal end is Ctrl-C. That then only cancels the monitor.
void signals_expect_interrupt(void);
// Has signals_die_if_caught() end the run by this signal.
void signals_die_at_exit(int number);
// Returns only if no signal has ended the run.
void signals_die_if_caught(void);

#endif
