// The commands, in the order that help lists them.
#include "cli/command.h"

extern const struct command modules_command;

// clang-format off
const struct command *const commands[] = {
	&modules_command,
	NULL,
};
// clang-format on
