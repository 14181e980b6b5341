core_sources += \
	cache/cabinet.c \
	cache/cabinet.h \
	cache/cache.c \
	cache/cache.h \
	cache/disk.c \
	cache/disk.h \
	cache/entry.c \
	cache/entry.h \
	cache/finder.h \
	cache/name.c \
	cache/name.h \
	cache/server_options.h
