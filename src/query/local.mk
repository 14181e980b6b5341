core_sources += \
	src/query/view.h
