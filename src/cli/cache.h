// What the subcommands of `symfold cache` share.
#ifndef SYMFOLD_CLI_CACHE_H
#define SYMFOLD_CLI_CACHE_H

#include "cache/upkeep.h"
#include "cli/command.h"

extern const struct command cache_add_command, cache_export_command, cache_import_command,
	cache_push_command;

// Opens the cache that the options name, if there are from `least` to `most` operands.
MUST_USE struct symfold_error *cache_command_open(const struct invocation *invocation, size_t least,
						  size_t most, struct cache **out);
// Notes, for example, "exported 3 files (1.2 MiB)".
void cache_command_summarize(struct invocation *invocation, const char *verb,
			     const struct cache_totals *totals);

#endif
