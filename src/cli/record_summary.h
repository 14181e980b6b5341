// What `symfold record` prints at its end: the hottest functions, and the command to try next.
#ifndef SYMFOLD_CLI_RECORD_SUMMARY_H
#define SYMFOLD_CLI_RECORD_SUMMARY_H

#include "cli/command.h"
#include "record/recorder.h"

#define RECORD_DEFAULT_PATH "perf.data"

// `loaded` has the recording's profile, and gets a view. Without `suggests`, no command is named.
MUST_USE struct symfold_error *record_summary_print(struct invocation *invocation,
						    const struct record_options *recording,
						    bool suggests, struct loaded_view *loaded);

#endif
