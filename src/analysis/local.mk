core_sources += \
	src/analysis/analysis.h \
	src/analysis/derived.c \
	src/analysis/derived.h
