core_sources += \
	src/read/reader.c \
	src/read/reader.h
