core_sources += \
	src/analysis/analysis.h \
	src/analysis/derived.c \
	src/analysis/derived.h
core_sources += \
	src/analysis/event_list.c \
	src/analysis/event_list.h \
	src/analysis/summary.c \
	src/analysis/summary.h
