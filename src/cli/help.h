// --help, made from the tables of commands and options.
#ifndef SYMFOLD_CLI_HELP_H
#define SYMFOLD_CLI_HELP_H

#include <stdio.h>

#include "cli/command.h"

// `path` is how the command is called, such as "symfold cache list".
void help_print(FILE *stream, const struct command *command, const char *path);

#endif
