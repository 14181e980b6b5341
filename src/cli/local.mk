cli_sources += \
	src/cli/main.c
cli_sources += \
	src/cli/arguments.c \
	src/cli/arguments.h \
	src/cli/cache.c \
	src/cli/cache.h \
	src/cli/cache_transfer.c \
	src/cli/command.c \
	src/cli/command.h \
	src/cli/commands.c \
	src/cli/help.c \
	src/cli/help.h \
	src/cli/modules.c \
	src/cli/shared_options.c \
	src/cli/shared_options.h \
	src/cli/terminal.c \
	src/cli/terminal.h
cli_sources += \
	src/cli/events.c \
	src/cli/info.c \
	src/cli/samples.c

cli_sources += \
	src/cli/cache_add.c \
	src/cli/fetch.c src/cli/fetch.h \
	src/cli/symbolize.c
cli_sources += src/cli/top.c src/cli/folded.c
cli_sources += src/cli/callers.c
cli_sources += src/cli/diff.c
cli_sources += src/cli/flame.c
cli_sources += src/cli/flame.h
cli_sources += src/cli/tree.c
cli_sources += src/cli/gc.c
cli_sources += src/cli/jit.c
cli_sources += src/cli/pprof.c
cli_sources += src/cli/speedscope.c
cli_sources += src/cli/cpu.c
cli_sources += src/cli/delays.c
cli_sources += src/cli/memory.c
cli_sources += src/cli/switches.c
cli_sources += src/cli/serve.c
