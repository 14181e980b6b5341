core_sources += \
	src/pipeline/analyze.c \
	src/pipeline/annotate.c \
	src/pipeline/annotate.h \
	src/pipeline/event_choice.c \
	src/pipeline/event_choice.h \
	src/pipeline/load.c \
	src/pipeline/notes.c \
	src/pipeline/notes.h \
	src/pipeline/option.c \
	src/pipeline/option.h \
	src/pipeline/option_lists.c \
	src/pipeline/option_lists.h \
	src/pipeline/pipeline.c \
	src/pipeline/pipeline.h \
	src/pipeline/read_ahead.c \
	src/pipeline/read_ahead.h \
	src/pipeline/sources.c \
	src/pipeline/sources.h
