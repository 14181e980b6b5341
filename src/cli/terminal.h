// Standard error: messages, and progress for work that takes over a second.
#ifndef SYMFOLD_CLI_TERMINAL_H
#define SYMFOLD_CLI_TERMINAL_H

#include "base/monitor.h"

void terminal_attach(struct monitor *monitor, bool quiet);
// Call it before writing results, which may share the screen.
void terminal_clear_progress(void);
void terminal_print_error(const struct symfold_error *err);

#endif
