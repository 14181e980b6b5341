core_sources += \
	src/write/missing_events.c \
	src/write/missing_events.h \
	src/write/json.c \
	src/write/json.h \
	src/write/modules.c \
	src/write/modules.h \
	src/write/report.c \
	src/write/report.h \
	src/write/text_grid.c \
	src/write/text_grid.h \
	src/write/value.c \
	src/write/value.h
core_sources += src/write/folded.c src/write/folded.h
core_sources += \
	src/write/event_table.c \
	src/write/event_table.h \
	src/write/samples.c \
	src/write/samples.h \
	src/write/summary.c \
	src/write/summary.h
core_sources += src/write/addresses.c src/write/addresses.h
core_sources += src/write/view_report.c src/write/view_report.h
core_sources += src/write/top.c src/write/top.h
