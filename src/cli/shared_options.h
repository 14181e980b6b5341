// The options that several commands take. Their fields are in `struct invocation`.
#ifndef SYMFOLD_CLI_SHARED_OPTIONS_H
#define SYMFOLD_CLI_SHARED_OPTIONS_H

#include "cli/command.h"

struct option_group {
	unsigned bit; // 0 for a group that every command takes
	// Neighbours with one title are listed together.
	const char *title;
	const struct option *options;
	size_t base; // where in the invocation their offsets count from
};

// Ends with one that has no options.
extern const struct option_group option_groups[];

static inline bool command_takes(const struct command *command, const struct option_group *group)
{
	return !group->bit || (command->groups & group->bit);
}

#endif
