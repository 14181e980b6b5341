// The commands, in the order that help lists them.
#include "cli/command.h"

extern const struct command record_command;
extern const struct command symbolize_command;
extern const struct command fetch_command;
extern const struct command cache_command;
extern const struct command top_command;
extern const struct command tree_command;
extern const struct command callers_command;
extern const struct command annotate_command;
extern const struct command flame_command;
extern const struct command serve_command;
extern const struct command diff_command;
extern const struct command folded_command;
extern const struct command firefox_command;
extern const struct command pprof_command;
extern const struct command speedscope_command;
extern const struct command modules_command;
extern const struct command info_command;
extern const struct command samples_command;
extern const struct command events_command;
extern const struct command jit_command;
extern const struct command gc_command;
extern const struct command cpu_command;
extern const struct command switches_command;
extern const struct command delays_command;
extern const struct command memory_command;

// clang-format off
const struct command *const commands[] = {
	&record_command,
	&top_command,
	&tree_command,
	&callers_command,
	&annotate_command,
	&flame_command,
	&serve_command,
	&diff_command,
	&folded_command,
	&firefox_command,
	&pprof_command,
	&speedscope_command,
	&modules_command,
	&info_command,
	&samples_command,
	&events_command,
	&jit_command,
	&gc_command,
	&cpu_command,
	&switches_command,
	&delays_command,
	&memory_command,
	&symbolize_command,
	&fetch_command,
	&cache_command,
	NULL,
};
// clang-format on
