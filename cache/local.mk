core_sources += \
	cache/cabinet.h \
	cache/cache.h \
	cache/entry.h \
	cache/finder.h \
	cache/server_options.h
